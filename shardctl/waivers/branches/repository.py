"""waives.txt in git: its versions, commits and authors. Nothing here touches the work tree."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import git

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, nearest
from shardctl.files import decode, relative, split_lines

# The user's diff settings must not change what is parsed.
_PLAIN_DIFF = ("-U0", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix")
_PLAIN_LOG = ("--no-show-signature", "--topo-order")
_HEAD = "%x00%H %ct %P|%s"


class Commit(NamedTuple):
    sha: str
    time: int
    parents: list[str]
    subject: str


def _commit(line: str) -> Commit:
    facts, _, subject = line.rstrip("\n").partition("|")
    sha, time, *parents = facts.split()
    return Commit(sha, int(time), parents, subject)


def reachable(start: str, graph: Mapping[str, Commit]) -> set[str]:
    """A commit and its ancestors, as far as the graph goes, and one step beyond."""
    seen, pending = {start}, [start]
    while pending:
        commit = graph.get(pending.pop())
        fresh = [parent for parent in (commit.parents if commit else ()) if parent not in seen]
        seen.update(fresh)
        pending += fresh
    return seen


def _changed_lines(patch: str) -> Iterator[tuple[str, str]]:
    """The file's diff header and the `+` or `-` line, for each changed line."""
    header, in_hunk = "", False
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            header, in_hunk = line, False
            yield header, " "  # an empty file or a new mode is a change too
        elif line.startswith("@@"):
            in_hunk = True
        elif in_hunk and line[:1] in ("+", "-"):
            yield header, line


@contextmanager
def open_repository(project: Project) -> "Iterator[WaivesRepository]":
    try:
        with git.Repo(project.root, search_parent_directories=True) as repo:
            yield WaivesRepository(repo, relative(project.waives_file.resolve(), str(repo.working_tree_dir)))
    except git.InvalidGitRepositoryError:
        raise ShardctlError(f"{project.root} is not in a git repository.") from None
    except git.CommandError as error:
        raise ShardctlError(f"git failed: {error.stderr.strip()}") from None


class WaivesRepository:
    def __init__(self, repo: git.Repo, path: str) -> None:
        self._git, self._top, self.path = repo.git, repo.working_tree_dir, path
        self._only = ("--", f":(top,literal){path}")
        self._others = ("--", ":(top)", f":(top,literal,exclude){path}")

    def _output(self, *words: str) -> str:
        output = self._git.execute(["git", "-c", "log.follow=false", *words], stdout_as_string=False)
        assert isinstance(output, bytes)
        return output.decode(errors="replace")

    @property
    def is_shallow(self) -> bool:
        return self._output("rev-parse", "--is-shallow-repository") == "true"

    def require_whole(self) -> None:
        if self.is_shallow:
            raise ShardctlError(
                "this clone is shallow, so merge bases and removed waivers may be missing from it. "
                "Run `git fetch --unshallow`; in GitHub Actions, check out with fetch-depth: 0."
            )

    def branches(self) -> dict[str, str]:
        """The tip of every local and remote branch."""
        fields = "--format=%(objectname) %(refname:lstrip=2) %(symref)"
        rows = map(str.split, self._output("for-each-ref", fields, "refs/heads", "refs/remotes").splitlines())
        return {row[1]: row[0] for row in rows if len(row) == 2}

    def remotes(self) -> list[str]:
        return self._output("remote").split()

    def commit(self, ref: str) -> str:
        try:
            return self._output("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except git.GitCommandError:
            hint = nearest(ref, self.branches())
            raise ShardctlError(f"'{ref}' is not a branch or commit here. Fetch it first.{hint}") from None

    def merge_base(self, *commits: str) -> str | None:
        try:
            return self._output("merge-base", "--octopus", *commits)
        except git.GitCommandError as error:
            if error.status == 1:
                return None
            raise

    def fork_point(self, ref: str, other: str = "HEAD") -> str:
        self.require_whole()
        if base := self.merge_base(self.commit(ref), self.commit(other)):
            return base
        raise ShardctlError(f"{other} and {ref} share no history.")

    @cached_property
    def _former_paths(self) -> list[str]:
        renames = ("--all", "--follow", "--diff-filter=R", "--name-status", "-z", "--format=")
        return self._output("log", *renames, *self._only).split("\0")[1::3]

    def blob(self, commit: str) -> str | None:
        """The id of the file's content at a commit, under its name of the time; None if it has none."""
        return self._blob(commit, self.path) or next(
            filter(None, (self._blob(commit, p) for p in self._former_paths)), None
        )

    def _blob(self, commit: str, path: str) -> str | None:
        try:
            sha = self._git.get_object_header(f"{commit}:{path}")[0]
        except ValueError:
            return None
        return sha.decode() if isinstance(sha, bytes) else sha

    def content(self, blob: str | None) -> str:
        return decode(self._git.get_object_data(blob)[3], f"{self.path} (blob {blob[:9]})") if blob else ""

    def text(self, commit: str) -> str:
        return self.content(self.blob(commit))

    def graph(self, *revisions: str) -> dict[str, Commit]:
        """The commits with their parents, newest first."""
        lines = self._output("log", f"--format={_HEAD}", *_PLAIN_LOG, *revisions, "--").split("\0")[1:]
        return {commit.sha: commit for commit in map(_commit, lines)}

    def edits(self, *revisions: str) -> Iterator[tuple[Commit, list[str], list[str]]]:
        """The commits that change the file, newest first, with the lines that they remove and add."""
        options = (f"--format={_HEAD}", *_PLAIN_LOG, "--full-history", "--root", "-p", *_PLAIN_DIFF)
        # A merge counts on the main line only: elsewhere it just repeats what the main line did.
        kinds = (["--no-merges"], ["--merges", "--first-parent", "-m"])
        logs = [self._output("log", *options, *kind, *revisions, *self._only) for kind in kinds]
        for text in sorted("\n".join(logs).split("\0")[1:], key=lambda text: -int(text.split(" ", 2)[1])):
            head, _, patch = text.partition("\n")
            lines = [(line[0], part) for _, line in _changed_lines(patch) for part in split_lines(line[1:])]
            removed, added = ([line for sign, line in lines if sign == wanted] for wanted in "-+")
            yield _commit(head), removed, added

    def other_files_changed(self, fork: str, tip: str) -> list[str]:
        return self._output("diff", "--name-only", "--no-renames", "-z", fork, tip, *self._others).split(
            "\0"
        )[:-1]

    def has_other_changes_of(self, base: str, fork: str, tip: str) -> bool:
        """Whether `base` has since made each change that a branch makes to other files, as a squash does."""
        wanted = set(_changed_lines(self._output("diff", *_PLAIN_DIFF, fork, tip, *self._others)))
        if not wanted:
            return True
        names = self.other_files_changed(fork, tip)
        paths: Collection[str] = [f":(top,literal){name}" for name in names] if len(names) < 1000 else ()
        patches = self._output("log", "--format=", "-p", *_PLAIN_DIFF, f"{fork}..{base}", "--", *paths)
        return wanted <= set(_changed_lines(patches))

    def changed_since(self, commit: str, base: Path) -> list[str]:
        """The files in which the work tree differs from a commit, from `base`."""
        names = self._output("diff", "--name-only", "--no-renames", "-z", commit, "--").split("\0")[:-1]
        return [relative(f"{self._top}/{name}", base) for name in names]

    def staged(self, base: Path) -> tuple[str, list[str]]:
        """The file as git would commit it, and the files below `base` that the commit deletes."""
        names = self._output(
            "diff", "--cached", "--name-only", "--no-renames", "--diff-filter=D", "-z"
        ).split("\0")
        return self.content(self._blob("", self.path)), [
            relative(f"{self._top}/{name}", base) for name in names[:-1]
        ]

    def authors(self) -> dict[int, tuple[str, int]]:
        """Who wrote each committed line of the work tree's file, and when."""
        if not self.blob("HEAD"):
            return {}
        blame = self._output("blame", "--line-porcelain", "-M", "--", self.path)
        rows = re.findall(r"(?m)^([0-9a-f]{40,}) \d+ (\d+).*\nauthor (.*)\n.*\nauthor-time (\d+)", blame)
        return {int(line): (author, int(time)) for sha, line, author, time in rows if sha.strip("0")}
