"""waives.txt as a list of lines, so that an edit leaves every other byte alone."""

import io
import re
from bisect import bisect
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import BOM, read_exact, shown
from shardctl.suite.grammar import BadLine, Entry, Marker, parse_line

MAX_BYTES = 64 * 2**20
UNTIL = r"(?i)\buntil[=:\s]+(\d{4}-\d\d-\d\d)\b"


class Problem(NamedTuple):
    line: int
    message: str


def parse_waiver(raw: str, line: int = 0) -> Entry | None:
    entry = parse_line(raw, line)
    if entry and not entry.marker:
        raise BadLine(f"no marker; add one of {', '.join(Marker)}, then (BUG)")
    return entry


def until(waiver: Entry) -> str | None:
    """The last day of a waiver, which its comment holds as `until=2030-01-31`."""
    text = f"{waiver.comment} {waiver.reason}"
    found = re.search(UNTIL, text) if "until" in text.lower() else None
    return found[1] if found else None


def is_comment(line: str) -> bool:
    return line.lstrip(BOM).lstrip().startswith("#")


class WaivesFile:
    def __init__(self, text: str, name: str = "waives.txt") -> None:
        self.name = name
        self.text = text
        self._bom = BOM if text.startswith(BOM) else ""
        ended = io.StringIO(text.removeprefix(BOM), newline="").readlines()
        self.lines = [line.rstrip("\r\n") for line in ended]
        self._ends = [whole[len(line) :] for whole, line in zip(ended, self.lines, strict=True)]

    @classmethod
    def read(cls, path: Path) -> "WaivesFile":
        return cls(read_exact(path, MAX_BYTES), shown(path))

    @classmethod
    def of(cls, project: Project, must_exist: bool = True) -> "WaivesFile":
        """The project's waivers. The default file need not exist."""
        path = project.waives_file
        return (
            cls.read(path)
            if path.exists() or (must_exist and project.waives_file_is_named)
            else cls("", shown(path))
        )

    @cached_property
    def parsed(self) -> tuple[list[Entry], list[Problem]]:
        waivers, problems = [], []
        for number, line in enumerate(self.lines, 1):
            try:
                if waiver := parse_waiver(line, number):
                    waivers.append(waiver)
            except BadLine as error:
                problems.append(Problem(number, str(error)))
        return waivers, problems

    @property
    def waivers(self) -> list[Entry]:
        """Every waiver. With a line that cannot be read, nobody knows what is waived."""
        waivers, problems = self.parsed
        if problems:
            line, message = problems[0]
            raise ShardctlError(
                f"{self.name}:{line}: {message}. `shardctl waivers check` lists all problems."
            )
        return waivers

    def out_of_order(self) -> list[Entry]:
        """Waivers that sort before the one above them. Comments and blank lines play no part."""
        waivers = self.parsed[0]
        return [low for high, low in pairwise(waivers) if low.raw < high.raw]

    def comments_above(self, waiver: Entry) -> range:
        """The numbers of the comment lines that belong to a waiver. Those atop the file belong to none."""
        first = waiver.line
        while first > 1 and is_comment(self.lines[first - 2]):
            first -= 1
        return range(first if first > 1 else waiver.line, waiver.line)

    def apart_from_heading(self, waiver: Entry, block: list[str]) -> list[str]:
        """A block to stand in a waiver's place, so that its comments do not join the file's heading."""
        touches = is_comment(block[0]) and all(map(is_comment, self.lines[: waiver.line - 1]))
        return ["", *block] if touches else block

    def edited(
        self,
        remove: Collection[int] = (),
        add: Iterable[tuple[str, list[str]]] = (),
        replace: dict[int, list[str]] | None = None,
        append: Iterable[str] = (),
    ) -> str:
        """The text after changing lines by number, and adding each (line, block) where that line sorts."""
        changes = {number: list[str]() for number in remove} | (replace or {})
        ranked = sorted((waiver.raw, waiver.line) for waiver in self.parsed[0])
        top = self.comments_above(self.parsed[0][0]).start - 1 if ranked else len(self.lines)
        after: dict[int, list[str]] = {}
        for sorts_as, block in sorted(add):
            lower = bisect(ranked, (sorts_as, 0))
            after.setdefault(ranked[lower - 1][1] if lower else top, []).extend(block)
        usual = (self._ends and self._ends[0]) or "\n"
        out = [line + usual for line in after.get(0, ())]
        for number, (line, end) in enumerate(zip(self.lines, self._ends, strict=True), 1):
            if number in changes or number in after:
                out += [
                    new + (end or usual) for new in (*changes.get(number, [line]), *after.get(number, ()))
                ]
            else:
                out.append(line + (end or usual))
        out += [line + usual for line in append]
        if out and self._ends and not self._ends[-1]:
            out[-1] = out[-1].rstrip("\r\n")
        return self._bom + "".join(out)

    def sorted(self) -> str:
        """The text with the waivers in order, each below its own comments."""
        waivers = self.parsed[0]
        blocks = [
            [*(self.lines[n - 1] for n in self.comments_above(waiver)), waiver.raw] for waiver in waivers
        ]
        blocks.sort(key=lambda block: block[-1])
        if blocks:
            blocks[0] = self.apart_from_heading(waivers[0], blocks[0])
        return self.edited(
            remove=[number for waiver in waivers for number in self.comments_above(waiver)],
            replace={waiver.line: block for waiver, block in zip(waivers, blocks, strict=True)},
        )
