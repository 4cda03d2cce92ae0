"""Finds where one open branch collides with the base."""

from collections.abc import Iterator

from shardctl.waivers.branches.base_log import BaseLog
from shardctl.waivers.branches.changes import Action, WaiverKey
from shardctl.waivers.branches.collisions import BranchChange, Collision, CollisionKind, kind_of_collision
from shardctl.waivers.branches.crossings import crossings
from shardctl.waivers.branches.open_branches import OpenBranch, OpenBranches


class AgainstBase:
    def __init__(self, branches: OpenBranches, log: BaseLog, base_name: str) -> None:
        self._branches = branches
        self._versions = branches.versions
        self._log = log
        self._base_name = base_name

    def collisions(self, branch: OpenBranch) -> Iterator[Collision]:
        base_changes = self._branches.base_changes(branch)
        for line in branch.unreadable_lines:
            party = BranchChange.of_unreadable_line(branch.name, branch.tip, line)
            yield Collision.of(CollisionKind.UNREADABLE, [party])
        for key, change in branch.changes.items():
            if key in base_changes:
                kind = kind_of_collision(self._versions, change, base_changes[key])
                yield Collision.of(kind, [self._on_branch(branch, key), self._on_base(branch, key)])
            elif collision := self._undoing(branch, key):
                yield collision
        for kind, removed, other in crossings(self._versions.bugs, branch.changes, base_changes):
            yield Collision.of(kind, [self._on_branch(branch, removed), self._on_base(branch, other)])
        for kind, removed, other in crossings(self._versions.bugs, base_changes, branch.changes):
            yield Collision.of(kind, [self._on_base(branch, removed), self._on_branch(branch, other)])

    def _undoing(self, branch: OpenBranch, key: WaiverKey) -> Collision | None:
        """The base has this key as it was at the fork, but perhaps by a commit that the branch would undo."""
        change = branch.changes[key]
        if change.action is Action.ADDED:
            kind = CollisionKind.REVIVED
            undone = self._log.unseen_removal(branch, key)
        elif change.action is Action.REMOVED:
            kind = CollisionKind.REMOVED_AND_CHANGED
            undone = self._log.unseen_addition(branch, key)
        else:
            return None
        if undone is None:
            return None
        on_base = BranchChange.of(self._base_name, undone.sha, change.reversed(), self._versions)
        return Collision.of(kind, [self._on_branch(branch, key), on_base])

    def _on_branch(self, branch: OpenBranch, key: WaiverKey) -> BranchChange:
        return self._branches.describe(branch, key)

    def _on_base(self, branch: OpenBranch, key: WaiverKey) -> BranchChange:
        """What the base has done to a key since the branch forked."""
        log = self._log.since_fork(branch, key)
        sha = log[0].commit.sha if log else self._branches.base
        return BranchChange.of(self._base_name, sha, self._branches.base_changes(branch)[key], self._versions)
