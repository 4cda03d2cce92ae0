"""Names the code that a checkout holds, so that results of different code never add up.

The name is a digest of content, and so survives a commit. With git it covers every tracked file as it
is now, and untracked code. Without git it covers code alone.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shardctl.checkout.git import GitFailed, Status, WorkTree
from shardctl.checkout.kinds import Excluded, OwnCode, TooManyFiles, holds_durations
from shardctl.checkout.written import DELETED, Changes, Journal, Written
from shardctl.config.project import Project, once_per_project
from shardctl.files import relative

#: How a source was named. Only names of one kind can be compared.
_BY_GIT, _BY_FILES, _BY_USER = "git:", "files:", "given:"
#: CI systems check out a detached HEAD, and name the branch in one of these.
_BRANCH_VARIABLES = (
    *("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"),
    *("BUILDKITE_BRANCH", "CIRCLE_BRANCH", "BRANCH_NAME"),
)


class Answer(Enum):
    """What nobody can tell must never pass for a yes, so it is no boolean."""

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
        return (self.id or "an unknown source") + (f" ({where})" if where else "")

    @property
    def kind(self) -> str:
        return self.id[: self.id.find(":") + 1]

    def as_option(self) -> str:
        """What a command carries for a node that has no git. Such a node can name its files by itself."""
        if not self.id or self.kind == _BY_FILES:
            return ""
        return f"{self.commit}:{self.branch}:{self.id}"

    @classmethod
    def from_option(cls, text: str) -> "Source":
        commit, _, rest = text.partition(":")
        branch, _, source_id = rest.partition(":")
        return cls(source_id, commit, branch)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _digest_of(contents: Mapping[str, str]) -> str:
    return _digest(os.fsencode("\0".join(f"{path}\0{contents[path]}" for path in sorted(contents))))


def _git_changes(tree: WorkTree, status: Status) -> Changes:
    own_code = OwnCode(tree.top)
    reported = set(status.changed)
    # A durations file under a name of the user's choosing stays as it was committed.
    changed = [path for path in (*status.changed, *tree.unwatched()) if not holds_durations(tree.top / path)]
    changes, files = {}, []
    for path in dict.fromkeys([*changed, *filter(own_code.holds, status.untracked)]):
        full = tree.top / path
        if full.is_symlink():
            changes[path] = os.readlink(full)
        elif (full / ".git").exists():
            changes[path] = _submodule_content(WorkTree(full))
            if changes[path] == tree.index.get(path):  # it holds only outputs
                reported.discard(path)
        elif full.is_file():
            files.append(path)
        else:
            changes[path] = DELETED
    changes |= tree.content_ids(files)
    return {path: new for path, new in changes.items() if path in reported or new != tree.index.get(path)}


def _submodule_content(tree: WorkTree) -> str:
    status = tree.status()
    changes = _git_changes(tree, status)
    return status.commit + (f"+{_digest_of(changes)}" if changes else "")


class _Look(NamedTuple):
    """A checkout at one moment. Paths count from `top`."""

    kind: str
    top: Path
    tracked: Mapping[str, str]
    changes: Changes
    commit: str = ""
    branch: str = ""


def work_tree_of(project: Project) -> WorkTree | None:
    """None without git, and for a project that lies in a folder which git ignores."""
    tree = WorkTree.around(project.root)
    if tree is None or (project.cwd != tree.top and tree.ignores(relative(project.cwd, tree.top))):
        return None
    return tree


def _look(project: Project) -> _Look:
    with suppress(GitFailed):
        if tree := work_tree_of(project):
            status = tree.status()
            changes = _git_changes(tree, status)
            return _Look(_BY_GIT, tree.top, tree.index, changes, status.commit, status.branch)
    return _look_without_git(project)


def _look_without_git(project: Project) -> _Look:
    changes = {}
    with suppress(TooManyFiles):
        for path in list(OwnCode(project.root).walk()):
            with suppress(OSError):
                changes[path] = _digest((project.root / path).read_bytes().replace(b"\r\n", b"\n"))
    return _Look(_BY_FILES, project.root, {}, changes)


class State(NamedTuple):
    source: Source
    #: The files whose changes are part of the source, and the tracked ones whose changes are the tests'.
    edited: list[str]
    written: list[str]


def _state(project: Project, look: _Look, written: Written) -> State:
    excluded = Excluded(project, look.top)
    changes = {path: content for path, content in written.undone().items() if path not in excluded}
    tracked = {path: content for path, content in look.tracked.items() if path not in excluded}
    contents = {path: content for path, content in (tracked | changes).items() if content != DELETED}
    source = Source(
        id=look.kind + _digest_of(contents) if contents else "",
        commit="" if changes else look.commit,
        branch=look.branch or next(filter(None, map(os.environ.get, _BRANCH_VARIABLES)), ""),
    )
    return State(
        source, sorted(changes) if look.commit else [], sorted(tracked.keys() & written.before.keys())
    )


class Checkout:
    def __init__(self, project: Project, supplied: str | None = None) -> None:
        """`supplied` is what a command carries, from `Source.as_option`."""
        self._project, self._supplied = project, supplied
        self._journal = Journal(project.state_dir)

    def _observe(self) -> tuple[_Look, Written]:
        look = _look(self._project)
        by_tests = self._journal.tests_are_running()
        return look, self._journal.load().updated(look.changes, look.tracked, by_tests)

    def _named(self, look: _Look, written: Written) -> State:
        state = _state(self._project, look, written)
        if given := os.environ.get("SHARDCTL_SOURCE", "").strip():
            return state._replace(source=replace(state.source, id=_BY_USER + given))
        if self._supplied and look.kind != _BY_GIT:
            return state._replace(source=Source.from_option(self._supplied))
        return state

    @cached_property
    def state(self) -> State:
        return self._named(*self._observe())

    @property
    def source(self) -> Source:
        return self.state.source

    @cached_property
    def _id_without_git(self) -> str:
        """What a copy of this checkout would call itself on a node that has no git."""
        look = _look_without_git(self._project)
        return _state(self._project, look, Written(look.changes, {})).source.id

    def is_source(self, other: Source) -> Answer:
        """Whether results of that source are results of this checkout."""
        own = self.source
        if not (own.id and other.id):
            return Answer.UNKNOWN
        if own.kind == other.kind:
            return Answer.of(own.id == other.id)
        if own.kind == _BY_GIT and other.kind == _BY_FILES:
            return Answer.of(self._id_without_git == other.id)
        commit = other.commit or other.id.removeprefix(_BY_USER)
        if own.kind == _BY_GIT and re.fullmatch("[0-9a-f]{7,64}", commit):
            return Answer.of(own.commit.startswith(commit))
        return Answer.UNKNOWN

    @contextmanager
    def running_tests(self) -> Iterator[Source]:
        """Gives the source as it is now. What tests write until the block ends is no part of any later."""
        with ExitStack() as stack:
            try:
                with self._project.editing(self._journal.file):
                    look, written = self._observe()
                    self._journal.save(written)
                    stack.enter_context(self._journal.marked_as_running())
                stack.callback(self._note_what_tests_wrote)
            except OSError:  # a checkout that cannot be written to
                look, written = self._observe()
            self.state = self._named(look, written)
            yield self.source

    def _note_what_tests_wrote(self) -> None:
        with suppress(OSError), self._project.editing(self._journal.file):
            look = _look(self._project)
            self._journal.save(self._journal.load().updated(look.changes, look.tracked, by_tests=True))


@once_per_project
def checkout_of(project: Project, supplied: str | None = None) -> Checkout:
    return Checkout(project, supplied)
