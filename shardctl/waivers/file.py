"""waives.txt as a list of lines, so that an edit leaves every other byte alone.

Lines are numbered from 1, as in `Entry.line`. The comments at the very top are the file's heading. Any
other comment lines directly above a waiver belong to it, and go where it goes. A waiver with its
comments is a block.
"""

import io
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import BOM, read_exact, shown
from shardctl.suite.grammar import BadLine, Entry, Marker, parse_line

_MAX_BYTES = 64 * 2**20
_UNTIL = r"(?i)\buntil[=:\s]+(?P<day>\d{4}-\d\d-\d\d)\b"


class Problem(NamedTuple):
    line: int
    message: str


class ParsedLines(NamedTuple):
    waivers: list[Entry]
    #: One for each line that cannot be read.
    problems: list[Problem]


def parse_waiver(raw: str, line: int = 0) -> Entry | None:
    """The waiver on a line; None for a blank line or a comment."""
    entry = parse_line(raw, line)
    if entry and not entry.marker:
        raise BadLine(f"no marker; add one of {', '.join(Marker)}, then (BUG)")
    return entry


def until(waiver: Entry) -> str | None:
    """The last day of a waiver, which its comment or its reason holds as `until=2030-01-31`."""
    if found := re.search(_UNTIL, f"{waiver.comment} {waiver.reason}"):
        return found["day"]
    return None


def without_until(comment: str) -> str:
    return re.sub(_UNTIL, "", comment)


def _is_comment(line: str) -> bool:
    return line.lstrip(BOM).lstrip().startswith("#")


class WaivesFile:
    """One version of the file. It never changes: `edited` and `sorted` return new text."""

    def __init__(self, text: str, name: str = "waives.txt") -> None:
        self.name = name
        self.text = text
        # `str.splitlines` would also cut ids at form feeds and the like.
        self._lines_with_ends = io.StringIO(text.removeprefix(BOM), newline="").readlines()
        self.lines = [line.rstrip("\r\n") for line in self._lines_with_ends]

    @classmethod
    def read(cls, path: Path) -> "WaivesFile":
        return cls(read_exact(path, _MAX_BYTES), shown(path))

    @classmethod
    def of(cls, project: Project, must_exist: bool = True) -> "WaivesFile":
        """The project's waivers. An absent file is empty, unless the user named it and it `must_exist`."""
        path = project.waives_file
        if path.exists() or (must_exist and project.waives_file_is_named):
            return cls.read(path)
        return cls("", shown(path))

    @cached_property
    def parsed(self) -> ParsedLines:
        waivers = []
        problems = []
        for number, line in enumerate(self.lines, 1):
            try:
                if waiver := parse_waiver(line, number):
                    waivers.append(waiver)
            except BadLine as error:
                problems.append(Problem(number, str(error)))
        return ParsedLines(waivers, problems)

    @property
    def waivers(self) -> list[Entry]:
        """Every waiver. A line that cannot be read is an error, since nobody then knows what is waived."""
        if self.parsed.problems:
            first = self.parsed.problems[0]
            raise ShardctlError(
                f"{self.where(first.line)}: {first.message}. `shardctl waivers check` lists all problems."
            )
        return self.parsed.waivers

    def where(self, number: int) -> str:
        """A line's place, to begin a message with."""
        return f"{self.name}:{number}"

    def out_of_order(self) -> list[Entry]:
        """Waivers that sort before the one above them. Comments and blank lines play no part."""
        return [waiver for above, waiver in pairwise(self.parsed.waivers) if waiver.raw < above.raw]

    def comments_above(self, waiver: Entry) -> range:
        """The numbers of the comment lines that belong to a waiver."""
        return range(self._start_of_block(waiver.line), waiver.line)

    def _start_of_block(self, number: int) -> int:
        """The first line of the block whose waiver is, or would be, on this line."""
        first = number
        while first > 1 and _is_comment(self._line(first - 1)):
            first -= 1
        if first == 1:  # they are the heading
            return number
        return first

    def comments_of(self, waiver: Entry) -> list[str]:
        """The text of those lines."""
        return [self._line(number) for number in self.comments_above(waiver)]

    def apart_from_heading(self, waiver: Entry, block: list[str]) -> list[str]:
        """A block to stand in a waiver's place, after a blank line if its comments would join the heading."""
        if _is_comment(block[0]) and all(map(_is_comment, self.lines[: waiver.line - 1])):
            return ["", *block]
        return block

    def edited(
        self,
        remove: Collection[int] = (),
        add: Iterable[tuple[str, list[str]]] = (),
        replace: Mapping[int, list[str]] | None = None,
        append: Iterable[str] = (),
    ) -> str:
        """The text after some changes.

        `remove` and `replace` name lines by number. Each pair in `add` is a waiver's line, and the block
        to put where that line sorts. `append` goes at the end.
        """
        replacements: dict[int, list[str]] = {number: [] for number in remove}
        replacements.update(replace or {})
        written = self._rewritten(replacements, self._insertions(add))
        usual_end = self._usual_end()
        written += [line + usual_end for line in append]
        return self._joined(written)

    def sorted(self) -> str:
        """The text with the blocks in order. Blank lines and all other comments stay where they are."""
        places = self.parsed.waivers
        in_order = sorted(places, key=lambda waiver: waiver.raw)
        blocks = [[*self.comments_of(waiver), waiver.raw] for waiver in in_order]
        if blocks:
            blocks[0] = self.apart_from_heading(places[0], blocks[0])
        return self.edited(
            remove=[number for place in places for number in self.comments_above(place)],
            replace={place.line: block for place, block in zip(places, blocks, strict=True)},
        )

    def _rewritten(self, replacements: dict[int, list[str]], insertions: dict[int, list[str]]) -> list[str]:
        """All lines after the changes, with their ends. A new line ends as the old one in its place does."""
        usual_end = self._usual_end()
        written = [line + usual_end for line in insertions.get(0, ())]
        for number, old in enumerate(self._lines_with_ends, 1):
            is_last = number == len(self.lines)  # it may need a line end, for what follows
            if number in replacements or number in insertions or is_last:
                lines = replacements.get(number, [self._line(number)]) + insertions.get(number, [])
                end = self._end_of(number) or usual_end
                written += [line + end for line in lines]
            else:
                written.append(old)
        return written

    def _insertions(self, add: Iterable[tuple[str, list[str]]]) -> dict[int, list[str]]:
        """The lines to add, by the number of the line that they follow; 0 is the start of the file.

        A block follows the greatest waiver that sorts before it, which works in an unsorted file too.
        """
        in_order = sorted(self.parsed.waivers, key=lambda waiver: waiver.raw)
        insertions: dict[int, list[str]] = {}
        for sorts_as, block in sorted(add):
            smaller = bisect_left(in_order, sorts_as, key=lambda waiver: waiver.raw)
            follows = in_order[smaller - 1].line if smaller else self._line_before_blocks()
            insertions.setdefault(follows, []).extend(block)
        return insertions

    def _line_before_blocks(self) -> int:
        """A first waiver goes above any last comments, which would otherwise be removed with it."""
        first_waiver = len(self.lines) + 1
        if self.parsed.waivers:
            first_waiver = self.parsed.waivers[0].line
        return self._start_of_block(first_waiver) - 1

    def _line(self, number: int) -> str:
        return self.lines[number - 1]

    def _end_of(self, number: int) -> str:
        """A line's own line end. Only the last line can lack one."""
        return self._lines_with_ends[number - 1].removeprefix(self.lines[number - 1])

    def _usual_end(self) -> str:
        if not self.lines:
            return "\n"
        return self._end_of(1) or "\n"

    def _joined(self, written: list[str]) -> str:
        """Lines as one text, which has a byte-order mark and a last line end only if this file does."""
        lacks_last_end = bool(self.lines) and not self._end_of(len(self.lines))
        if written and lacks_last_end:
            written = [*written[:-1], written[-1].rstrip("\r\n")]
        text = "".join(written)
        if self.text.startswith(BOM):
            return BOM + text
        return text
