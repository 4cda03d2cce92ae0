"""A three-way merge of waives.txt by entry. The result keeps our layout."""

from collections import Counter
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.suite.grammar import Entry, format_entry
from shardctl.waivers.branches.changes import HIDDEN, Key, Versions, crossings
from shardctl.waivers.file import WaivesFile, until


class Merged(NamedTuple):
    text: str
    conflicts: list[str]


def _raw(entries: list[Entry]) -> list[str]:
    return [entry.raw for entry in entries]


def _with_both_comments(winners: list[Entry], losers: list[Entry], base: list[Entry]) -> list[str]:
    """One side's terms win, but a remark that the other side wrote is not lost."""
    if len(winners) != 1 or len(losers) != 1 or until(winners[0]) != until(losers[0]):
        return _raw(winners)
    winner, loser, original = winners[0], losers[0], base[0] if base else Entry("")
    merged = winner._replace(reason=loser.reason) if base and winner.reason == original.reason else winner
    if loser.comment not in (original.comment, "") and loser.comment not in winner.comment:
        own = "" if winner.comment in (original.comment, "") else f"{winner.comment}; "
        merged = merged._replace(comment=own + loser.comment)
    return [winner.raw if merged == winner else format_entry(merged)]


def _other_lines(file: WaivesFile) -> dict[int, str]:
    """Comments, and lines that cannot be read, by number."""
    waivers = {entry.line for entry in file.parsed[0]}
    return {
        number: line for number, line in enumerate(file.lines, 1) if line.strip() and number not in waivers
    }


class _Merge:
    def __init__(self, project: Project, base: WaivesFile, ours: WaivesFile, theirs: WaivesFile) -> None:
        self._versions = Versions(project)
        self._files = (base, ours, theirs)
        self._base, self._ours, self._theirs = (self._versions.read(file.lines) for file in self._files)
        self._our_lines: dict[Key, list[int]] = {}
        for entry in ours.parsed[0]:
            self._our_lines.setdefault(self._versions.key(entry), []).append(entry.line)
        #: The lines that a key ends with, where they are not ours; and our and their side of each conflict.
        self._result: dict[Key, list[str]] = {}
        self._clashes: dict[Key, tuple[list[str], list[str]]] = {}
        self.conflicts: list[str] = []

    def entries(self) -> None:
        held, same, terms = self._versions.held, self._versions.same, self._versions.terms
        for key in self._versions.touched(self._base, self._theirs):
            base, ours, theirs = (held(version, key) for version in (self._base, self._ours, self._theirs))
            if ours == base:
                self._result[key] = _raw(theirs)
            elif same(theirs, base) or same(ours, theirs):
                self._result[key] = _with_both_comments(ours, theirs, base)
            elif same(ours, base):
                self._result[key] = _with_both_comments(theirs, ours, base)
            else:
                self._clashes[key] = (_raw(ours), _raw(theirs))
                self.conflicts.append(
                    f"{(ours or theirs)[0].subject}: ours {terms(ours)}, theirs {terms(theirs)}"
                )

    def crossed_entries(self) -> None:
        ours, theirs = (self._versions.changes(self._base, version) for version in (self._ours, self._theirs))
        for own, others in ((ours, theirs), (theirs, ours)):
            for kind, removed, other in crossings(self._versions, own, others):
                test, wide = own[removed].entry.subject, others[other].entry.subject
                if kind == HIDDEN:
                    key, sides = other, ([f"# {test} was unwaived on this side"], _raw(others[other].new))
                    self.conflicts.append(f"{test}: one side unwaives it, the other waives {wide}")
                else:
                    key, sides = (
                        removed,
                        ([f"# {test} was left to {wide} on this side"], _raw(own[removed].old)),
                    )
                    self.conflicts.append(f"{test}: one side leaves it to {wide}, which the other removes")
                self._clashes.setdefault(key, sides if own is ours else (sides[1], sides[0]))

    def _comments(self) -> tuple[list[int], dict[Key | str, list[str]]]:
        """Our lines that they deleted; their new ones by the waiver they precede, `top` or `end`."""
        base, ours, theirs = map(_other_lines, self._files)
        before, mine, other = (Counter(lines.values()) for lines in (base, ours, theirs))
        dropped, added = (before - other) - (before - mine), (other - before) - (mine - before)
        our_file, their_file = self._files[1:]
        their_pairs = set(zip(their_file.lines, their_file.lines[1:], strict=False))
        remove = []
        # Of equal comments, they deleted the one that no longer precedes the same line.
        for number in sorted(ours, key=lambda n: tuple(our_file.lines[n - 1 : n + 1]) in their_pairs):
            if dropped[ours[number]] > 0:
                dropped[ours[number]] -= 1
                remove.append(number)
        waivers = {entry.line: self._versions.key(entry) for entry in their_file.parsed[0]}
        heading_ends = their_file.comments_above(their_file.parsed[0][0]).start if waivers else 0
        placed: dict[Key | str, list[str]] = {}
        anchor: Key | str = "end"
        for number in range(len(their_file.lines), 0, -1):
            if number in waivers and self._result.get(waivers[number], waivers[number] in self._our_lines):
                anchor = waivers[number]
            elif number in theirs and added[theirs[number]] > 0:
                added[theirs[number]] -= 1
                placed.setdefault("top" if number < heading_ends else anchor, []).insert(0, theirs[number])
        return remove, placed

    def text(self, marker_size: int) -> str:
        base, ours, theirs = self._files
        remove, comments = self._comments()
        replace: dict[int, list[str]] = {}
        add = [("", comments.pop("top", []))]
        end = comments.pop("end", [])
        for key in dict.fromkeys([*self._result, *self._clashes, *comments]):
            assert isinstance(key, tuple)
            numbers = self._our_lines.get(key, [])
            lines = self._result.get(key, [ours.lines[number - 1] for number in numbers])
            sorts_as = lines[0] if lines else ""
            if key in self._clashes:
                mine, other = self._clashes[key]
                sorts_as = max(mine + other)
                lines = [
                    f"{'<' * marker_size} ours",
                    *mine,
                    "=" * marker_size,
                    *other,
                    f"{'>' * marker_size} theirs",
                ]
            lines = comments.get(key, []) + lines
            if numbers:
                replace |= {number: [] for number in numbers} | {numbers[0]: lines}
            else:
                add.append((sorts_as, lines))
        merged = WaivesFile(ours.edited(remove, add, replace, end))
        # A side that keeps the file in order must not get it back in disorder.
        kept_order = not theirs.out_of_order() and (base.out_of_order() or not ours.out_of_order())
        return merged.sorted() if kept_order and not self._clashes and merged.out_of_order() else merged.text


def merge(
    project: Project, base: WaivesFile, ours: WaivesFile, theirs: WaivesFile, marker_size: int = 7
) -> Merged:
    work = _Merge(project, base, ours, theirs)
    work.entries()
    work.crossed_entries()
    return Merged(work.text(marker_size), work.conflicts)
