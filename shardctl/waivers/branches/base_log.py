"""What the base did to the waivers, commit by commit.

Comparing the base with a branch's fork shows only the sum of the base's commits. That hides a change that was
made and taken back, which matters in two ways:

- The base waives a test, a release branch cherry-picks that, and the base unwaives it. The base is as it was
  at the fork, yet merging the branch would bring the waiver back.
- A branch is squashed into the base, and nobody deletes it. It still looks open, and it would seem to collide
  with its own copy, and with whatever the base does to those waivers afterwards.

The log goes back to the oldest root of any open branch. It is read only if a question needs it.
"""

from functools import cached_property
from typing import NamedTuple

from shardctl.suite.grammar import Entry
from shardctl.waivers.branches.changes import Action, Change, WaiverKey
from shardctl.waivers.branches.commits import Commit, reachable
from shardctl.waivers.branches.open_branches import OpenBranch, OpenBranches


class CommittedChange(NamedTuple):
    commit: Commit
    change: Change


class BaseLog:
    def __init__(self, branches: OpenBranches) -> None:
        self._branches = branches
        self._repository = branches.repository
        self._versions = branches.versions

    @cached_property
    def _revisions(self) -> list[str]:
        """The part of the base's log that matters, as `git log` takes it."""
        base = self._branches.base
        roots = {root for branch in self._branches.all for root in branch.roots}
        oldest = self._repository.merge_base(base, *roots)
        if not oldest:
            return [base]
        return [base, f"^{oldest}"]

    @cached_property
    def _graph(self) -> dict[str, Commit]:
        """The commits of the base and of the branches."""
        return self._branches.unmerged | self._repository.graph(*self._revisions)

    @cached_property
    def _log_of_key(self) -> dict[WaiverKey, list[CommittedChange]]:
        """Newest first."""
        logs: dict[WaiverKey, list[CommittedChange]] = {}
        for edit in self._repository.edits(*self._revisions):
            before = self._versions.read(edit.removed)
            after = self._versions.read(edit.added)
            for key, change in self._versions.changes(before, after).items():
                logs.setdefault(key, []).append(CommittedChange(edit.commit, change))
        return logs

    def since_fork(self, branch: OpenBranch, key: WaiverKey) -> list[CommittedChange]:
        """What the base has done to a waiver since a branch forked, newest first."""
        if key not in self._log_of_key:
            return []
        before_fork = reachable(branch.fork, self._graph)
        return [logged for logged in self._log_of_key[key] if logged.commit.sha not in before_fork]

    def unseen_removal(self, branch: OpenBranch, key: WaiverKey) -> Commit | None:
        """For a waiver that a branch adds: the base's commit that removed it, unknown to the branch.

        The branch may have merged the base since, so what counts is what it had when it added the waiver.
        """
        log = self._log_of_key.get(key, [])
        removals = [logged.commit for logged in log if logged.change.action is Action.REMOVED]
        if not removals or self._has_new_bug(branch.changes[key].entry, log):
            return None
        known: set[str] = set()
        if addition := self._branches.commit_that_changed(branch, key):
            known = reachable(addition.sha, self._graph)
        for removal in removals:
            if removal.sha not in known:
                return removal
        return None

    def _has_new_bug(self, waiver: Entry, log: list[CommittedChange]) -> bool:
        """Under a bug that the base never had for the test, it is a new waiver, and not an old one back."""
        bugs = self._versions.bugs
        former_waivers = [former for logged in log for former in logged.change.old]
        if bug := bugs.of(waiver):
            return not any(bug.same(bugs.of(former)) for former in former_waivers)
        return not any(bugs.agree(waiver, former) for former in former_waivers)

    def unseen_addition(self, branch: OpenBranch, key: WaiverKey) -> Commit | None:
        """For a waiver that a branch removes: the base's commit that added it anew after the fork."""
        for logged in self.since_fork(branch, key):
            if logged.change.action is Action.ADDED:
                return logged.commit
        return None

    def has_landed(self, branch: OpenBranch) -> bool:
        """Whether the base got a branch by a squash or a rebase, which leave no trace in the graph.

        It did if, since the fork, it has made all the branch's changes, to waivers and to other files.
        """
        if not all(self._change_has_landed(branch, key) for key in branch.changes):
            return False
        return self._repository.has_other_changes_of(self._branches.base, branch.fork, branch.tip)

    def _change_has_landed(self, branch: OpenBranch, key: WaiverKey) -> bool:
        copy = self._latest_copy(branch, key)
        if copy is None:
            return False
        if self._versions.has_terms(self._branches.base_version, key, branch.changes[key].new):
            return True
        # The base has moved on, and merging the branch would undo that, so ask for more evidence. Without
        # changes to other files, nothing shows that the base did not make the same change on its own.
        if not self._repository.other_files_changed(branch.fork, branch.tip):
            return False
        own = self._branches.commit_that_changed(branch, key)
        return own is not None and not _may_be_cherry_pick(own, source=copy)

    def _latest_copy(self, branch: OpenBranch, key: WaiverKey) -> Commit | None:
        """The base's commit that gave a waiver the terms that the branch gives it."""
        for logged in self.since_fork(branch, key):
            if self._versions.same_terms(logged.change.new, branch.changes[key].new):
                return logged.commit
        return None


def _may_be_cherry_pick(commit: Commit, source: Commit) -> bool:
    """A cherry-pick comes after its source. Within one second, only the subject that it keeps can tell."""
    if commit.time == source.time:
        return commit.subject == source.subject
    return commit.time > source.time
