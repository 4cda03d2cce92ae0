"""Asks git about a work tree. Not through GitPython, which cannot be imported on a node that has no git."""

import os
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_PATHS_A_CALL = 200
_SUBMODULE = "160000"
#: How many fields stand before the path in each kind of line of `git status --porcelain=v2`.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10}


def _git(folder: Path, *words: str) -> str | None:
    """What git printed. None if it failed, or is not there."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *words], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError:
        return None
    if done.returncode != 0:
        return None
    return os.fsdecode(done.stdout)


class Status(NamedTuple):
    #: Empty before the first commit, and for a detached HEAD.
    commit: str
    branch: str
    changed: list[str]
    untracked: list[str]


class _IndexEntry(NamedTuple):
    path: str
    #: `H` for an ordinary file, `S` with skip-worktree, and in lower case with assume-unchanged.
    flag: str
    mode: str
    content: str


class GitFailed(Exception):
    """git found a work tree, and then could not read it."""


class WorkTree:
    """All paths count from `top`."""

    def __init__(self, top: Path) -> None:
        self.top = top

    @classmethod
    def around(cls, folder: Path) -> "WorkTree | None":
        top = _git(folder, "rev-parse", "--show-toplevel")
        if not top:
            return None
        return cls(Path(top.removesuffix("\n")))

    def _ask(self, *words: str, end: str = "\0") -> list[str]:
        answer = _git(self.top, *words)
        if answer is None:
            raise GitFailed(words[0])
        return answer.split(end)[:-1]

    @cached_property
    def _entries(self) -> list[_IndexEntry]:
        entries = []
        for line in self._ask("ls-files", "--stage", "-v", "-z"):
            facts, _, path = line.partition("\t")
            flag, mode, content, _ = facts.split(" ")
            entries.append(_IndexEntry(path, flag, mode, content))
        return entries

    @cached_property
    def index(self) -> dict[str, str]:
        """The id of each tracked file's content, and of each submodule's commit."""
        return {entry.path: entry.content for entry in self._entries}

    def unwatched(self) -> list[str]:
        """The files here that `git status` was told to pass over, by skip-worktree or assume-unchanged."""
        flagged = (entry for entry in self._entries if entry.flag != "H")
        return [entry.path for entry in flagged if os.path.isfile(self.top / entry.path)]

    def status(self) -> Status:
        options = ("--no-renames", "--untracked-files=all", "--ignore-submodules=none", "--no-ahead-behind")
        headers = {}
        changed = []
        untracked = []
        for line in self._ask("status", "--porcelain=v2", "--branch", "-z", *options):
            if line[0] == "#":
                name, _, value = line[2:].partition(" ")
                if value not in ("(initial)", "(detached)"):
                    headers[name] = value
            elif line[0] == "?":
                untracked.append(line[2:])
            else:
                changed.append(line.split(" ", _FIELDS_BEFORE_PATH[line[0]])[-1])
        return Status(headers.get("branch.oid", ""), headers.get("branch.head", ""), changed, untracked)

    def content_ids(self, files: Sequence[str]) -> dict[str, str]:
        """The ids that these files would get if they were committed."""
        ids = []
        for start in range(0, len(files), _PATHS_A_CALL):
            ids += self._ask("hash-object", "--", *files[start : start + _PATHS_A_CALL], end="\n")
        return dict(zip(files, ids, strict=True))

    def ignores(self, path: str) -> bool:
        return _git(self.top, "check-ignore", "--quiet", "--", path) is not None

    def not_checked_out(self) -> set[str]:
        """The files that a sparse checkout leaves out, and the submodules that are not initialised."""
        sparse = {entry.path for entry in self._entries if entry.flag in "Ss"}
        submodules = (entry.path for entry in self._entries if entry.mode == _SUBMODULE)
        return sparse.union(path for path in submodules if not (self.top / path / ".git").exists())
