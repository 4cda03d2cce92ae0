r"""What each open branch does to the waivers.

The *base* is the branch that the others will be merged into. A branch's *fork* is its merge base with that,
and its changes are those from its fork to its tip. It is *open* if it has any:

    A---B---C---D       base
     \       \
      E-------F---G     branch

This branch's commits are E, F and G. They grow from two *roots*, A and C, because F merged the base. Its fork
is C. So its changes are those from C to G, and the base's changes that it may collide with are from C to D.

There may be hundreds of branches, and a run of git for each would take seconds. So one `git log` lists the
commits that the base lacks, for all branches, and their roots and forks are worked out from that.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.files import split_lines
from shardctl.waivers.branches.changes import ChangesByKey, Version, Versions, WaiverKey
from shardctl.waivers.branches.collisions import BranchChange
from shardctl.waivers.branches.commits import Commit, reachable
from shardctl.waivers.branches.repository import WaivesRepository

#: Many branches share a fork, which is worth keeping. Every branch's own version would fill the memory.
_VERSIONS_KEPT = 8


class OpenBranch(NamedTuple):
    name: str
    tip: str
    fork: str
    #: Its commits that the base lacks.
    commits: frozenset[str]
    #: The base's commits that those grow from.
    roots: frozenset[str]
    changes: ChangesByKey
    #: Those that it adds.
    unreadable_lines: list[str]


class OpenBranches:
    def __init__(
        self, repository: WaivesRepository, versions: Versions, base: str, tips: Mapping[str, str]
    ) -> None:
        """`base` is a commit. `tips` has the commit of each branch to look at, by the branch's name."""
        self.repository = repository
        self.versions = versions
        self.base = base
        self._version_of_blob = lru_cache(maxsize=_VERSIONS_KEPT)(self._read_blob)
        self._base_changes_since_blob: dict[str | None, ChangesByKey] = {}
        #: The commits of all branches that the base lacks. Each comes before its parents.
        self.unmerged: dict[str, Commit] = {}
        if tips:
            self.unmerged = repository.graph(*set(tips.values()), f"^{base}")
        self.base_version = self.version_at(base)
        self.all: list[OpenBranch] = []
        for name, tip in tips.items():
            if branch := self._read_if_open(name, tip):
                self.all.append(branch)
        if not any(repository.blob(commit) for commit in (base, *tips.values())):
            raise ShardctlError(f"no branch has {repository.path}. Name the file with --waives-file.")

    def _read_blob(self, blob: str | None) -> Version:
        return self.versions.read(split_lines(self.repository.content(blob)))

    def version_at(self, commit: str) -> Version:
        return self._version_of_blob(self.repository.blob(commit))

    def _read_if_open(self, name: str, tip: str) -> OpenBranch | None:
        if tip not in self.unmerged:
            return None
        ancestors = reachable(tip, self.unmerged)
        commits = frozenset(sha for sha in ancestors if sha in self.unmerged)
        roots = frozenset(ancestors - commits)
        fork = self._fork(tip, roots)
        if fork is None or self.repository.blob(fork) == self.repository.blob(tip):
            return None
        before = self.version_at(fork)
        after = self.version_at(tip)
        changes = self.versions.changes(before, after)
        unreadable_lines = sorted(self.versions.unreadable_lines(after) - before)
        if not changes and not unreadable_lines:
            return None
        return OpenBranch(name, tip, fork, commits, roots, changes, unreadable_lines)

    def _fork(self, tip: str, roots: frozenset[str]) -> str | None:
        """None for a branch that is unrelated to the base."""
        if not roots:
            return None
        if len(roots) == 1:
            (root,) = roots
            return root
        return self.repository.merge_base(self.base, tip)

    def base_changes(self, branch: OpenBranch) -> ChangesByKey:
        """What the base has changed since a branch forked."""
        blob = self.repository.blob(branch.fork)
        if blob not in self._base_changes_since_blob:
            at_fork = self._version_of_blob(blob)
            self._base_changes_since_blob[blob] = self.versions.changes(at_fork, self.base_version)
        return self._base_changes_since_blob[blob]

    def commit_that_changed(self, branch: OpenBranch, key: WaiverKey) -> Commit | None:
        """The latest of a branch's commits to make one of its changes. None if only a merge made it."""
        if len(branch.commits) == 1:
            only = self.unmerged[branch.tip]
            if len(only.parents) == 1:
                return only
            return None
        for commit in self.unmerged.values():
            if commit.sha in branch.commits and len(commit.parents) == 1 and self._changes_key(commit, key):
                return commit
        return None

    def _changes_key(self, commit: Commit, key: WaiverKey) -> bool:
        (parent,) = commit.parents
        blob_before = self.repository.blob(parent)
        blob_after = self.repository.blob(commit.sha)
        if blob_before == blob_after:
            return False
        old = self.versions.waivers(self._version_of_blob(blob_before), key)
        return not self.versions.has_terms(self._version_of_blob(blob_after), key, old)

    def describe(self, branch: OpenBranch, key: WaiverKey) -> BranchChange:
        """One of a branch's changes, as a collision shows it."""
        commit = self.commit_that_changed(branch, key)
        sha = commit.sha if commit else branch.tip
        return BranchChange.of(branch.name, sha, branch.changes[key], self.versions)
