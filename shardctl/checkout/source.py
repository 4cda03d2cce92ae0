"""Names the code that a checkout holds, so that results of different code never add up.

The name is a digest of content, and so survives a commit. With git it covers every tracked file as it
is now, and untracked code. Without git it covers code alone.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from shardctl.checkout.kinds import Excluded
from shardctl.checkout.snapshot import Snapshot, digest_of, snapshot_without_git, take_snapshot
from shardctl.checkout.snapshot import work_tree_of as work_tree_of
from shardctl.checkout.written import DELETED, Journal, WriteLog
from shardctl.config.project import Project, once_per_project
from shardctl.enums import StrEnum

#: CI systems check out a detached HEAD, and name the branch in one of these.
_BRANCH_VARIABLES = (
    *("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"),
    *("BUILDKITE_BRANCH", "CIRCLE_BRANCH", "BRANCH_NAME"),
)


class Naming(StrEnum):
    """How a source got its id, which starts with this. Only ids of one kind can be compared."""

    BY_GIT = "git:"
    BY_FILES = "files:"
    BY_USER = "given:"


class Answer(Enum):
    """The answer to a question about a checkout. It is no boolean, so that UNKNOWN never passes for YES."""

    YES = auto()
    NO = auto()
    UNKNOWN = auto()

    @classmethod
    def of(cls, is_so: bool) -> "Answer":
        return cls.YES if is_so else cls.NO


@dataclass(frozen=True)
class Source:
    #: Empty if it is unknown.
    id: str = ""
    #: The commit that has exactly this content. Empty with uncommitted changes.
    commit: str = ""
    branch: str = ""

    def __str__(self) -> str:
        where = " on ".join(filter(None, [self.commit[:9], self.branch]))
        name = self.id or "an unknown source"
        if not where:
            return name
        return f"{name} ({where})"

    @property
    def naming(self) -> Naming | None:
        return next((naming for naming in Naming if self.id.startswith(naming)), None)

    def as_option(self) -> str:
        """The value of --shardctl-source, which tells a node without git what code it has."""
        if not self.id or self.naming is Naming.BY_FILES:  # that id the node can work out by itself
            return ""
        return f"{self.commit}:{self.branch}:{self.id}"

    @classmethod
    def from_option(cls, text: str) -> "Source":
        commit, _, rest = text.partition(":")
        branch, _, source_id = rest.partition(":")
        return cls(source_id, commit, branch)


class CheckoutState(NamedTuple):
    source: Source
    #: The files whose changes are part of the source.
    edited: list[str]
    #: The tracked files whose changes are taken for the tests' output.
    written: list[str]


def _branch_by_ci() -> str:
    for variable in _BRANCH_VARIABLES:
        if branch := os.environ.get(variable):
            return branch
    return ""


def _source_id(snapshot: Snapshot, contents: Mapping[str, str]) -> str:
    present = {path: content for path, content in contents.items() if content != DELETED}
    if not present:
        return ""
    if snapshot.has_git:
        return Naming.BY_GIT + digest_of(present)
    return Naming.BY_FILES + digest_of(present)


def _state(project: Project, snapshot: Snapshot, log: WriteLog) -> CheckoutState:
    excluded = Excluded(project, snapshot.top)
    changes = {path: content for path, content in log.changes_without_tests().items() if path not in excluded}
    tracked = {path: content for path, content in snapshot.tracked.items() if path not in excluded}
    source = Source(
        id=_source_id(snapshot, tracked | changes),
        commit="" if changes else snapshot.commit,
        branch=snapshot.branch or _branch_by_ci(),
    )
    edited = sorted(changes) if snapshot.commit else []  # with no commit, every file would be listed
    return CheckoutState(source, edited, written=sorted(tracked.keys() & log.before.keys()))


class Checkout:
    def __init__(self, project: Project, supplied: str | None = None) -> None:
        """`supplied` is what a command carries, from `Source.as_option`."""
        self._project = project
        self._supplied = supplied
        self._journal = Journal(project.state_dir)

    def _observe(self) -> tuple[Snapshot, WriteLog]:
        snapshot = take_snapshot(self._project)
        by_tests = self._journal.tests_are_running()
        return snapshot, self._journal.load().updated(snapshot.changes, snapshot.tracked, by_tests)

    def _named(self, snapshot: Snapshot, log: WriteLog) -> CheckoutState:
        """The environment's name for the source beats git's, which beats the one that a command carries."""
        state = _state(self._project, snapshot, log)
        if given := os.environ.get("SHARDCTL_SOURCE", "").strip():
            return state._replace(source=replace(state.source, id=Naming.BY_USER + given))
        if self._supplied and not snapshot.has_git:
            return state._replace(source=Source.from_option(self._supplied))
        return state

    @cached_property
    def state(self) -> CheckoutState:
        return self._named(*self._observe())

    @property
    def source(self) -> Source:
        return self.state.source

    @cached_property
    def _id_without_git(self) -> str:
        """What a copy of this checkout would call itself on a node that has no git."""
        snapshot = snapshot_without_git(self._project)
        return _state(self._project, snapshot, WriteLog(seen=snapshot.changes, before={})).source.id

    def is_source(self, other: Source) -> Answer:
        """Whether results of that source are results of this checkout."""
        own = self.source
        if not (own.id and other.id):
            return Answer.UNKNOWN
        if own.naming is other.naming:
            return Answer.of(own.id == other.id)
        if own.naming is Naming.BY_GIT and other.naming is Naming.BY_FILES:
            return Answer.of(self._id_without_git == other.id)
        # The other may name a commit. A checkout with uncommitted changes has none, and so is not it.
        commit = other.commit or other.id.removeprefix(Naming.BY_USER)
        if own.naming is Naming.BY_GIT and re.fullmatch("[0-9a-f]{7,64}", commit):
            return Answer.of(own.commit.startswith(commit))
        return Answer.UNKNOWN

    @contextmanager
    def running_tests(self) -> Iterator[Source]:
        """Gives the source as it is now. Files that tests write inside this block will not change it."""
        with ExitStack() as stack:
            try:
                with self._project.editing(self._journal.file):
                    snapshot, log = self._observe()
                    self._journal.save(log)
                    stack.enter_context(self._journal.marked_as_running())
                stack.callback(self._note_what_tests_wrote)
            except OSError:  # a checkout that cannot be written to
                snapshot, log = self._observe()
            self.state = self._named(snapshot, log)
            yield self.source

    def _note_what_tests_wrote(self) -> None:
        with suppress(OSError), self._project.editing(self._journal.file):
            snapshot = take_snapshot(self._project)
            self._journal.save(
                self._journal.load().updated(snapshot.changes, snapshot.tracked, by_tests=True)
            )


@once_per_project
def checkout_of(project: Project, supplied: str | None = None) -> Checkout:
    return Checkout(project, supplied)
