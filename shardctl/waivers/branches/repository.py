"""waives.txt in git: its versions, commits and authors. Nothing here touches the work tree."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import git

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, nearest
from shardctl.files import decode, relative, split_lines
from shardctl.waivers.branches.collisions import SHORT_SHA
from shardctl.waivers.branches.commits import LOG_FORMAT, Commit, LogEntry, parse_log
from shardctl.waivers.branches.patches import PLAIN_DIFF, Patch

#: These override settings of the user's that would change what git prints.
_PLAIN_SETTINGS = ("-c", "log.follow=false", "-c", "log.diffMerges=separate")
#: In `COMMIT:PATH`, git takes an empty commit to mean the index.
_INDEX = ""
#: The exit status of `git merge-base` for commits without a common ancestor.
_NO_MERGE_BASE = 1
#: So many paths might not fit on a command line.
_TOO_MANY_PATHS = 1000
#: The start of what `git blame --line-porcelain` prints for each line.
_BLAMED_LINE = re.compile(
    r"^(?P<sha>[0-9a-f]{40,}) \d+ (?P<number>\d+).*\n"
    r"author (?P<author>.*)\n"
    r".*\n"
    r"author-time (?P<time>\d+)",
    re.MULTILINE,
)


class CommittedEdit(NamedTuple):
    """The lines that a commit removes from the file, and adds to it."""

    commit: Commit
    removed: list[str]
    added: list[str]


class Staged(NamedTuple):
    #: The file as git would commit it.
    text: str
    deleted_files: list[str]


class Blame(NamedTuple):
    """Who wrote a line, and when."""

    author: str
    #: In seconds since 1970.
    time: int


@contextmanager
def open_repository(project: Project) -> "Iterator[WaivesRepository]":
    """Any failure of git within the block becomes a ShardctlError."""
    try:
        with git.Repo(project.root, search_parent_directories=True) as repo:
            yield WaivesRepository(repo, relative(project.waives_file.resolve(), str(repo.working_tree_dir)))
    except git.InvalidGitRepositoryError:
        raise ShardctlError(f"{project.root} is not in a git repository.") from None
    except git.CommandError as error:
        raise ShardctlError(f"git failed: {error.stderr.strip()}") from None


class WaivesRepository:
    """A git repository, as far as it concerns one file: the project's waivers.

    A *ref* is a name as the user gave it, which `commit` checks and resolves. A *blob* is the id of one
    content of the file, so two commits with the same blob need no comparing.
    """

    def __init__(self, repo: git.Repo, path: str) -> None:
        self._git = repo.git
        self._top = repo.working_tree_dir
        #: The file, from the top of the work tree.
        self.path = path
        self._only_the_file = ("--", f":(top,literal){path}")
        self._all_other_files = ("--", ":(top)", f":(top,literal,exclude){path}")

    def _output(self, *words: str) -> str:
        output = self._git.execute(["git", *_PLAIN_SETTINGS, *words], stdout_as_string=False)
        assert isinstance(output, bytes)
        return output.decode(errors="replace")

    # Branches and commits

    def refuse_shallow_clone(self) -> None:
        if self._output("rev-parse", "--is-shallow-repository") == "true":
            raise ShardctlError(
                "this clone is shallow, so merge bases and removed waivers may be missing from it. "
                "Run `git fetch --unshallow`; in GitHub Actions, check out with fetch-depth: 0."
            )

    def branches(self, excluded: Sequence[str] = ()) -> dict[str, str]:
        """The tip of every local and remote branch, by name, less those that fit a glob of `excluded`."""
        fields = "--format=%(objectname) %(refname:lstrip=2) %(symref)"
        tips = {}
        for line in self._output("for-each-ref", fields, "refs/heads", "refs/remotes").splitlines():
            tip, name, *alias_of = line.split()
            is_alias = bool(alias_of)  # as origin/HEAD is of origin/main
            if not is_alias and not any(self._fits(name, glob) for glob in excluded):
                tips[name] = tip
        return tips

    def _fits(self, branch: str, glob: str) -> bool:
        return fnmatchcase(branch, glob) or fnmatchcase(self.without_remote(branch), glob)

    def without_remote(self, branch: str) -> str:
        """`fix` for `origin/fix`. A local branch keeps its whole name."""
        if branch not in self._remote_branches:
            return branch
        for remote in self._remotes:  # a remote's name may hold slashes too
            if branch.startswith(f"{remote}/"):
                return branch.removeprefix(f"{remote}/")
        return branch.partition("/")[2]  # a CI job may fetch from a URL, and configure no remote

    @cached_property
    def _remote_branches(self) -> set[str]:
        return set(self._output("for-each-ref", "--format=%(refname:lstrip=2)", "refs/remotes").splitlines())

    @cached_property
    def _remotes(self) -> list[str]:
        return self._output("remote").split()

    def commit(self, ref: str) -> str:
        """The id of the commit that a ref names."""
        try:
            return self._output("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except git.GitCommandError:
            hint = nearest(ref, self.branches())
            raise ShardctlError(f"'{ref}' is not a branch or commit here. Fetch it first.{hint}") from None

    def merge_base(self, *commits: str) -> str | None:
        """The latest ancestor of all these commits, if they have one."""
        try:
            return self._output("merge-base", "--octopus", *commits)
        except git.GitCommandError as error:
            if error.status == _NO_MERGE_BASE:
                return None
            raise

    def fork_point(self, ref: str, other: str) -> str:
        """The merge base of two refs, which must exist and be related."""
        self.refuse_shallow_clone()
        fork = self.merge_base(self.commit(ref), self.commit(other))
        if not fork:
            raise ShardctlError(f"{other} and {ref} share no history.")
        return fork

    def graph(self, *revisions: str) -> dict[str, Commit]:
        """The commits that `git log` lists for these revisions, by id. Each comes before its parents."""
        return {entry.commit.sha: entry.commit for entry in self._log(*revisions, "--")}

    def _log(self, *arguments: str) -> Iterator[LogEntry]:
        return parse_log(self._output("log", LOG_FORMAT, "--no-show-signature", "--topo-order", *arguments))

    # The file

    def blob(self, commit: str) -> str | None:
        """The file's blob at a commit, under the name that it had then. None if the commit lacks the file."""
        if blob := self._blob_at(commit, self.path):
            return blob
        for path in self._former_paths:
            if blob := self._blob_at(commit, path):
                return blob
        return None

    def _blob_at(self, commit: str, path: str) -> str | None:
        try:
            blob, _type, _size = self._git.get_object_header(f"{commit}:{path}")
        except ValueError:
            return None
        if isinstance(blob, bytes):  # in spite of GitPython's annotation
            return blob.decode()
        return blob

    @cached_property
    def _former_paths(self) -> list[str]:
        renames = ("--all", "--follow", "--diff-filter=R", "--name-status", "-z", "--format=")
        # Each rename has three fields: its status, the old path and the new one.
        fields = self._output("log", *renames, *self._only_the_file).split("\0")
        return fields[1::3]

    def content(self, blob: str | None) -> str:
        """A missing file counts as an empty one."""
        if not blob:
            return ""
        _id, _type, _size, data = self._git.get_object_data(blob)
        return decode(data, f"{self.path} (blob {blob[:SHORT_SHA]})")

    def text(self, commit: str) -> str:
        return self.content(self.blob(commit))

    def edits(self, *revisions: str) -> list[CommittedEdit]:
        """What the commits of these revisions do to the file, newest first."""
        arguments = ("--full-history", "--root", "-p", *PLAIN_DIFF, *revisions, *self._only_the_file)
        ordinary = self._log("--no-merges", *arguments)
        # A merge counts on the main line only: elsewhere it just repeats what the main line did.
        merges = self._log("--merges", "--first-parent", "-m", *arguments)
        edits = [_edit_of(entry) for entry in (*ordinary, *merges)]
        return sorted(edits, key=lambda edit: edit.commit.time, reverse=True)

    def authors(self) -> dict[int, Blame]:
        """Who wrote each committed line of the work tree's file, by the line's number."""
        if not self.blob("HEAD"):
            return {}
        blame = self._output("blame", "--line-porcelain", "-M", "--", self.path)
        authors = {}
        for line in _BLAMED_LINE.finditer(blame):
            is_committed = set(line["sha"]) != {"0"}
            if is_committed:
                authors[int(line["number"])] = Blame(line["author"], int(line["time"]))
        return authors

    def staged(self, base: Path) -> Staged:
        """What the next commit would do. Its deleted files are named from the folder `base`."""
        deleted = self._files_in_diff("--cached", "--diff-filter=D")
        return Staged(self.content(self._blob_at(_INDEX, self.path)), self._named_from(base, deleted))

    # Other files

    def changed_since(self, commit: str, base: Path) -> list[str]:
        """The files in which the work tree differs from a commit, named from the folder `base`."""
        return self._named_from(base, self._files_in_diff(commit, "--"))

    def other_files_changed(self, fork: str, tip: str) -> list[str]:
        """The files that a branch changes besides the waivers."""
        return self._files_in_diff(fork, tip, *self._all_other_files)

    def has_other_changes_of(self, base: str, fork: str, tip: str) -> bool:
        """Whether `base` has since made each change that a branch makes to other files, as a squash does."""
        on_branch = Patch(self._output("diff", *PLAIN_DIFF, fork, tip, *self._all_other_files))
        if not on_branch.files:
            return True
        paths = [f":(top,literal){name}" for name in self.other_files_changed(fork, tip)]
        if len(paths) >= _TOO_MANY_PATHS:
            paths = []  # all files, which is only slower
        on_base = Patch(self._output("log", "--format=", "-p", *PLAIN_DIFF, f"{fork}..{base}", "--", *paths))
        return on_base.includes(on_branch)

    def _files_in_diff(self, *arguments: str) -> list[str]:
        names = self._output("diff", "--name-only", "--no-renames", "-z", *arguments)
        return names.split("\0")[:-1]

    def _named_from(self, folder: Path, paths: list[str]) -> list[str]:
        return [relative(f"{self._top}/{path}", folder) for path in paths]


def _edit_of(entry: LogEntry) -> CommittedEdit:
    removed = []
    added = []
    for file in Patch(entry.patch).files.values():
        # Git ends a line only at a line feed. In waives.txt, a carriage return ends one too.
        for line in file.removed:
            removed += split_lines(line)
        for line in file.added:
            added += split_lines(line)
    return CommittedEdit(entry.commit, removed, added)
