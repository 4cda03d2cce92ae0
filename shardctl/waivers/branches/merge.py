"""A three-way merge of waives.txt by waiver, where git would merge by line.

Git sees a conflict in any two edits of neighbouring lines. This merge sees one only where the sides disagree:

    base                ours                theirs              merged
                        t.py::a SKIP (2)                        t.py::a SKIP (2)
    t.py::b SKIP (1)    t.py::b SKIP (1)
    t.py::c SKIP (1)    t.py::c SKIP (#1)   t.py::c XFAIL (1)   t.py::c XFAIL (#1)
    t.py::d SKIP (1)    t.py::d SKIP (2)                        both, between conflict markers

The result is our file with their changes edited in, so it keeps our layout. The steps:

1. Decide each key whose lines they touched. The side that changed its terms wins. If both did, and they
   disagree, the key is in dispute.
2. Put a key in dispute, too, where changes to two keys defeat each other (see `crossings`).
3. Edit our file: the decided keys, the disputes between markers, and their comments (see `merge_comments`).
4. Sort the result, if a side keeps the file sorted and the edit has spoiled that.

A merge that is only for running tests can be `lenient`. It settles each dispute in which both sides waive the
test, since neither wants it to fail the job. A merge that is committed never is, as it would drop a bug.
"""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.files import write_atomic
from shardctl.suite.grammar import Entry
from shardctl.waivers.branches.changes import Change, Versions, WaiverKey
from shardctl.waivers.branches.collisions import CollisionKind
from shardctl.waivers.branches.crossings import Crossing, crossings
from shardctl.waivers.branches.merge_comments import CommentMerge, with_both_remarks
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers

#: The length of a conflict marker, unless git asks for another.
MARKER_SIZE = 7


class Merged(NamedTuple):
    text: str
    #: A message for each conflict. If there is any, the text has conflict markers.
    conflicts: list[str]
    #: A message for each conflict that a lenient merge has settled.
    settled: list[str]


class _Dispute(NamedTuple):
    """The lines on each side of a conflict."""

    ours: list[str]
    theirs: list[str]

    def swapped(self) -> "_Dispute":
        return _Dispute(ours=self.theirs, theirs=self.ours)

    def between_markers(self, size: int) -> list[str]:
        return ["<" * size + " ours", *self.ours, "=" * size, *self.theirs, ">" * size + " theirs"]


class _Block(NamedTuple):
    """Lines that stay together. If they are new to our file, they go where the line `sorts_as` would."""

    sorts_as: str
    lines: list[str]

    @classmethod
    def of(cls, waiver_lines: list[str]) -> "_Block":
        return cls(waiver_lines[0] if waiver_lines else "", waiver_lines)


def merge(
    project: Project,
    base: WaivesFile,
    ours: WaivesFile,
    theirs: WaivesFile,
    marker_size: int = MARKER_SIZE,
    lenient: bool = False,
) -> Merged:
    decisions = _Decisions(project, base, ours, theirs, lenient)
    merged = WaivesFile(_edited(ours, decisions, CommentMerge(base, ours, theirs), marker_size))
    if not decisions.disputes and _is_kept_sorted(base, ours, theirs) and merged.out_of_order():
        return Merged(merged.sorted(), decisions.conflicts, decisions.settled)
    return Merged(merged.text, decisions.conflicts, decisions.settled)


def merge_in_place(base: Path, ours: Path, theirs: Path, marker_size: int, real_path: str | None) -> Merged:
    """Replace `ours` with the merge. Git passes temporary files, so `real_path` finds the project."""
    base_file = WaivesFile.read(base)
    our_file = WaivesFile.read(ours)
    their_file = WaivesFile.read(theirs)
    project = Project(Path(real_path).parent if real_path else None)
    merged = merge(project, base_file, our_file, their_file, marker_size)
    write_atomic(ours, merged.text)
    return merged


class _Decisions:
    """The first two steps: what becomes of each key. One that is neither decided nor disputed stays ours."""

    def __init__(
        self, project: Project, base: WaivesFile, ours: WaivesFile, theirs: WaivesFile, lenient: bool
    ) -> None:
        versions = Versions(project)
        self._project = project
        self._lenient = lenient
        self._sides = (ours, theirs)
        self._versions = versions
        self._base = versions.read(base.lines)
        self._ours = versions.read(ours.lines)
        self._theirs = versions.read(theirs.lines)
        #: Where each side has each key.
        self.our_line_numbers = self._line_numbers(ours)
        self._their_line_numbers = self._line_numbers(theirs)

        #: The lines that a key ends up with. There are none if its waiver is removed.
        self.decided: dict[WaiverKey, list[str]] = {}
        #: A dispute overrides what was decided for its key.
        self.disputes: dict[WaiverKey, _Dispute] = {}
        self.conflicts: list[str] = []
        self.settled: list[str] = []
        for key in versions.touched(self._base, self._theirs):
            self._decide(key)
        self._dispute_crossings()

    def _line_numbers(self, file: WaivesFile) -> dict[WaiverKey, list[int]]:
        numbers: dict[WaiverKey, list[int]] = {}
        for waiver in file.parsed.waivers:
            numbers.setdefault(self._versions.key_of_line(waiver.raw), []).append(waiver.line)
        return numbers

    def _decide(self, key: WaiverKey) -> None:
        versions = self._versions
        base = versions.waivers(self._base, key)
        ours = versions.waivers(self._ours, key)
        theirs = versions.waivers(self._theirs, key)
        if ours == base:
            self.decided[key] = _lines(theirs)
        elif versions.same_terms(theirs, base) or versions.same_terms(ours, theirs):
            self.decided[key] = with_both_remarks(winners=ours, losers=theirs, base=base)
        elif versions.same_terms(ours, base):
            self.decided[key] = with_both_remarks(winners=theirs, losers=ours, base=base)
        else:
            self._dispute_terms(key, ours, theirs)

    def _dispute_terms(self, key: WaiverKey, ours: list[Entry], theirs: list[Entry]) -> None:
        describe = self._versions.describe_terms
        both = [*ours, *theirs]
        message = f"{both[0].subject}: ours {describe(ours)}, theirs {describe(theirs)}"
        if self._can_settle(key):
            winner = Waivers(self._project, both).by_name[key.name][0]
            self._settle(key, [winner], message)
        else:
            self.disputes[key] = _Dispute(_lines(ours), _lines(theirs))
            self.conflicts.append(message)

    def _dispute_crossings(self) -> None:
        ours = self._versions.changes(self._base, self._ours)
        theirs = self._versions.changes(self._base, self._theirs)
        for own, others in ((ours, theirs), (theirs, ours)):
            for crossing in crossings(self._versions.bugs, own, others):
                removal = own[crossing.removed]
                key, dispute, message = _conflict_of(crossing, removal, others[crossing.other])
                if self._can_settle(crossing.removed):
                    self._settle(crossing.removed, removal.old, message)
                    continue
                if own is theirs:
                    dispute = dispute.swapped()
                self.disputes.setdefault(key, dispute)
                self.conflicts.append(message)

    def _can_settle(self, key: WaiverKey) -> bool:
        """In a lenient merge: whether each side waives all that a key covers, if only by a wider line."""
        platforms = [key.platform] if key.platform else []
        return self._lenient and all(side.find(key.name, platforms) for side in self._waivers_of_sides)

    @cached_property
    def _waivers_of_sides(self) -> list[Waivers]:
        return [Waivers(self._project, file.parsed.waivers) for file in self._sides]

    def _settle(self, key: WaiverKey, waivers: list[Entry], conflict: str) -> None:
        self.decided[key] = _lines(waivers)
        self.settled.append(
            f"{conflict}. Both sides waive it, so it gets {self._versions.describe_terms(waivers)}."
        )

    def their_lines_that_stay(self) -> dict[int, WaiverKey]:
        """The numbers of their lines whose keys are still waived after the merge."""
        staying = {}
        for key, numbers in self._their_line_numbers.items():
            if self._stays(key):
                staying.update(dict.fromkeys(numbers, key))
        return staying

    def _stays(self, key: WaiverKey) -> bool:
        if key in self.decided:
            return bool(self.decided[key])
        return key in self.our_line_numbers


class _CrossingConflict(NamedTuple):
    #: The key whose lines get the markers.
    key: WaiverKey
    dispute: _Dispute
    message: str


def _conflict_of(crossing: Crossing, removal: Change, other: Change) -> _CrossingConflict:
    """As if the removal were ours. That side has no line to show, so it gets a comment that explains it."""
    test = removal.entry.subject
    other_test = other.entry.subject
    if crossing.kind is CollisionKind.HIDDEN_UNWAIVE:
        return _CrossingConflict(
            key=crossing.other,
            dispute=_Dispute([f"# {test} was unwaived on this side"], _lines(other.new)),
            message=f"{test}: one side unwaives it, the other waives {other_test}",
        )
    return _CrossingConflict(
        key=crossing.removed,
        dispute=_Dispute([f"# {test} was left to {other_test} on this side"], _lines(removal.old)),
        message=f"{test}: one side leaves it to {other_test}, which the other removes",
    )


def _edited(ours: WaivesFile, decisions: _Decisions, comments: CommentMerge, marker_size: int) -> str:
    """The third step."""
    new_comments = comments.lines_to_add(anchors=decisions.their_lines_that_stay())
    remove = comments.lines_to_delete()
    replace = {}
    add = [_Block(sorts_as="", lines=new_comments.top)]
    for key in dict.fromkeys([*decisions.decided, *decisions.disputes, *new_comments.above]):
        our_numbers = decisions.our_line_numbers.get(key, [])
        if key in decisions.disputes:
            dispute = decisions.disputes[key]
            block = _Block(max(dispute.ours + dispute.theirs), dispute.between_markers(marker_size))
        elif key in decisions.decided:
            block = _Block.of(decisions.decided[key])
        else:  # it only gains a comment
            block = _Block.of([ours.lines[number - 1] for number in our_numbers])
        lines = new_comments.above.get(key, []) + block.lines
        if our_numbers:
            first, *duplicates = our_numbers
            replace[first] = lines
            remove += duplicates
        else:
            add.append(_Block(block.sorts_as, lines))
    return ours.edited(remove=remove, add=add, replace=replace, append=new_comments.end)


def _is_kept_sorted(base: WaivesFile, ours: WaivesFile, theirs: WaivesFile) -> bool:
    """Whether both sides are in order, or they have just sorted the file."""
    if theirs.out_of_order():
        return False
    return not ours.out_of_order() or bool(base.out_of_order())


def _lines(waivers: list[Entry]) -> list[str]:
    return [waiver.raw for waiver in waivers]
