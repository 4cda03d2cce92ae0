"""The ways in which waiver changes can collide, and how a collision is reported."""

from collections.abc import Sequence
from typing import NamedTuple

from shardctl.enums import StrEnum
from shardctl.waivers.branches.changes import Action, Change, Versions

#: How many digits of a commit's id are shown.
SHORT_SHA = 9


class CollisionKind(StrEnum):
    #: Both sides change one waiver, and arrive at different terms.
    DIFFERENT_TERMS = "different-terms"
    #: One side removes a waiver that the other changes, or has added anew.
    REMOVED_AND_CHANGED = "removed-and-changed"
    #: One side unwaives a test, and a waiver that the other adds keeps it waived.
    HIDDEN_UNWAIVE = "hidden-unwaive"
    #: Both sides waive a test, and their merge would not.
    LOST_WAIVER = "lost-waiver"
    #: A branch would bring back a waiver that the base has removed.
    REVIVED = "revived"
    #: A branch adds a line that is not a waiver.
    UNREADABLE = "unreadable"
    #: Both sides make the same change.
    SAME_CHANGE = "same-change"


_ADVICE = {
    CollisionKind.DIFFERENT_TERMS: "Agree on one bug, marker and until date.",
    CollisionKind.REMOVED_AND_CHANGED: (
        "Find out whether the test is fixed. Then keep either the removal or the change."
    ),
    CollisionKind.HIDDEN_UNWAIVE: (
        "The test would stay waived. Narrow the other waiver, or give up the unwaive."
    ),
    CollisionKind.LOST_WAIVER: "Both sides waive the test, and the merge would not. Put its own waiver back.",
    CollisionKind.REVIVED: "Merging would bring the waiver back. Unwaive it on the branch first.",
    CollisionKind.UNREADABLE: "Mend the line; `shardctl waivers check` explains it.",
    CollisionKind.SAME_CHANGE: "Nothing breaks, but the work may be done twice.",
}


class Severity(StrEnum):
    """The gravest comes first."""

    CONFLICT = "conflict"
    #: The same change twice.
    OVERLAP = "overlap"
    #: Any collision between a branch that was asked about and another open one.
    NOTICE = "notice"

    def fails(self, strict: bool) -> bool:
        if self is Severity.OVERLAP:
            return strict
        return self is Severity.CONFLICT


class BranchChange(NamedTuple):
    """What one branch did to bring a collision about. The fields are the keys of the JSON output."""

    branch: str
    commit: str
    action: Action
    test: str
    #: Both are None for a line that cannot be read.
    marker: str | None
    bug: str | None

    @classmethod
    def of(cls, branch: str, sha: str, change: Change, versions: Versions) -> "BranchChange":
        waiver = change.entry
        return cls(
            branch=branch,
            commit=sha[:SHORT_SHA],
            action=change.action,
            test=waiver.subject,
            marker=waiver.marker,
            bug=versions.bugs.label(waiver),
        )

    @classmethod
    def of_unreadable_line(cls, branch: str, sha: str, line: str) -> "BranchChange":
        return cls(branch, sha[:SHORT_SHA], Action.ADDED, test=line, marker=None, bug=None)


class Collision(NamedTuple):
    """The fields are the keys of the JSON output."""

    level: Severity
    kind: CollisionKind
    test: str
    parties: Sequence[BranchChange]
    advice: str

    @classmethod
    def of(cls, kind: CollisionKind, parties: Sequence[BranchChange]) -> "Collision":
        """It is named after the test of the first party."""
        level = Severity.CONFLICT
        if kind is CollisionKind.SAME_CHANGE:
            level = Severity.OVERLAP
        return cls(level, kind, parties[0].test, parties, _ADVICE[kind])


def kind_of_collision(versions: Versions, one: Change, other: Change) -> CollisionKind:
    """How two changes to the same key collide."""
    if versions.same_terms(one.new, other.new):
        return CollisionKind.SAME_CHANGE
    if one.new and other.new:
        return CollisionKind.DIFFERENT_TERMS
    return CollisionKind.REMOVED_AND_CHANGED
