"""What each open branch does to the waivers, and what the base has done since it forked."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.waivers.branches.changes import Change, Key, Version, Versions
from shardctl.waivers.branches.repository import Commit, WaivesRepository, reachable


class Branch(NamedTuple):
    name: str
    tip: str
    fork: str
    #: Its commits that the base lacks, and the base's commits that they grow from.
    commits: frozenset[str]
    roots: frozenset[str]
    changes: dict[Key, Change]
    bad_lines: list[str]


class Event(NamedTuple):
    commit: Commit
    change: Change


class Branches:
    def __init__(
        self, history: WaivesRepository, versions: Versions, base: str, tips: Mapping[str, str]
    ) -> None:
        """`base` is a commit; `tips` gives the commit of each branch to look at."""
        self._history, self._versions, self.base = history, versions, base
        self._by_blob = lru_cache(maxsize=8)(lambda blob: versions.read(history.content(blob)))
        self._unmerged = history.graph(*set(tips.values()), f"^{base}") if tips else {}
        self._base_changes: dict[str | None, dict[Key, Change]] = {}
        self.now = self.version(base)
        found = [branch for name, tip in tips.items() if (branch := self._read(name, tip))]
        self.open = [branch for branch in found if branch.changes or branch.bad_lines]
        if not history.blob(base) and not any(map(history.blob, tips.values())):
            raise ShardctlError(f"no branch has {history.path}. Name the file with --waives-file.")

    def version(self, commit: str) -> Version:
        return self._by_blob(self._history.blob(commit))

    def _read(self, name: str, tip: str) -> Branch | None:
        if tip not in self._unmerged:
            return None
        seen = reachable(tip, self._unmerged)
        commits = frozenset(filter(self._unmerged.__contains__, seen))
        roots = frozenset(seen - commits)
        # One root is the merge base. Asking git for each of hundreds of branches would take seconds.
        fork = self._history.merge_base(self.base, tip) if len(roots) > 1 else min(roots, default=None)
        if fork is None or self._history.blob(fork) == self._history.blob(tip):
            return None
        before, after = self.version(fork), self.version(tip)
        bad = sorted(line for line in self._versions.bad if line in after and line not in before)
        return Branch(name, tip, fork, commits, roots, self._versions.changes(before, after), bad)

    def base_changes(self, branch: Branch) -> dict[Key, Change]:
        blob = self._history.blob(branch.fork)
        if blob not in self._base_changes:
            self._base_changes[blob] = self._versions.changes(self._by_blob(blob), self.now)
        return self._base_changes[blob]

    @cached_property
    def _since_oldest_fork(self) -> list[str]:
        oldest = self._history.merge_base(self.base, *{root for branch in self.open for root in branch.roots})
        return [self.base, *([f"^{oldest}"] if oldest else [])]

    @cached_property
    def _graph(self) -> dict[str, Commit]:
        return self._unmerged | self._history.graph(*self._since_oldest_fork)

    @cached_property
    def _base_events(self) -> dict[Key, list[Event]]:
        events: dict[Key, list[Event]] = {}
        for commit, removed, added in self._history.edits(*self._since_oldest_fork):
            before, after = self._versions.read(removed), self._versions.read(added)
            for key, change in self._versions.changes(before, after).items():
                events.setdefault(key, []).append(Event(commit, change))
        return events

    def base_events(self, key: Key, since: str) -> Iterator[Event]:
        """What the base did to a waiver in commits that `since` lacks, newest first."""
        if events := self._base_events.get(key):
            known = reachable(since, self._graph)
            yield from (event for event in events if event.commit.sha not in known)

    def made_by(self, branch: Branch, key: Key) -> Commit | None:
        """The branch's latest commit to change a waiver. None if only a merge did."""
        for commit in self._unmerged.values() if len(branch.commits) > 1 else [self._unmerged[branch.tip]]:
            if commit.sha in branch.commits and len(commit.parents) == 1:
                if len(branch.commits) == 1:
                    return commit
                blobs = [self._history.blob(sha) for sha in (commit.parents[0], commit.sha)]
                if blobs[0] != blobs[1] and not self._versions.same(
                    *(self._versions.held(self._by_blob(blob), key) for blob in blobs)
                ):
                    return commit
        return None

    def removal_undone(self, branch: Branch, key: Key) -> Commit | None:
        """The base's commit that removed a waiver which the branch adds without having seen that."""
        bugs, events = self._versions.bugs, self._base_events.get(key, ())
        removals = [commit for commit, change in events if not change.new]
        new, held = branch.changes[key].entry, [old for event in events for old in event.change.old]
        bug = bugs.of(new)
        if not removals or not any(bug.same(bugs.of(old)) if bug else bugs.agree(new, old) for old in held):
            return None  # under a bug that the base never had, it is a new waiver
        added = self.made_by(branch, key)
        seen = reachable(added.sha, self._graph) if added else set()
        return next((commit for commit in removals if commit.sha not in seen), None)

    def addition_undone(self, branch: Branch, key: Key) -> Commit | None:
        """The base's commit that waived a test anew, which the branch unwaives without having seen that."""
        return next((commit for commit, change in self.base_events(key, branch.fork) if not change.old), None)

    def has_landed(self, branch: Branch) -> bool:
        """Whether the base got this branch by a squash or a rebase, which leave no trace in the graph."""
        for key, change in branch.changes.items():
            alike = [
                e for e in self.base_events(key, branch.fork) if self._versions.same(e.change.new, change.new)
            ]
            if not alike:
                return False
            if not self._versions.same(self._versions.held(self.now, key), change.new):
                # The base has moved on. Only other changes could show that it did not act on its own.
                if not self._history.other_files_changed(branch.fork, branch.tip):
                    return False
                # If its commit came first, the branch is a cherry-pick from it.
                theirs, own = alike[0].commit, self.made_by(branch, key)
                if (
                    not own
                    or theirs.time < own.time
                    or (theirs.time, theirs.subject) == (own.time, own.subject)
                ):
                    return False
        return self._history.has_other_changes_of(self.base, branch.fork, branch.tip)
