"""What a checkout holds at one moment: its commit's files, and how it differs from them."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shardctl.checkout.git import GitFailed, Status, WorkTree
from shardctl.checkout.kinds import OwnCode, TooManyFiles, holds_durations
from shardctl.checkout.written import DELETED, Changes
from shardctl.config.project import Project
from shardctl.files import relative


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def digest_of(contents: Mapping[str, str]) -> str:
    return _digest(os.fsencode("\0".join(f"{path}\0{contents[path]}" for path in sorted(contents))))


def _special_content(path: Path) -> str | None:
    """What stands for the content of anything but a plain file."""
    if path.is_symlink():
        return os.readlink(path)
    if (path / ".git").exists():
        return _submodule_content(WorkTree(path))
    if not path.is_file():
        return DELETED
    return None


def _contents(tree: WorkTree, paths: Sequence[str]) -> dict[str, str]:
    contents = {}
    plain_files = []
    for path in dict.fromkeys(paths):
        content = _special_content(tree.top / path)
        if content is None:
            plain_files.append(path)
        else:
            contents[path] = content
    return contents | tree.content_ids(plain_files)


def _git_changes(tree: WorkTree, status: Status) -> Changes:
    # A durations file under a name of the user's choosing counts as it was committed.
    tracked = [path for path in (*status.changed, *tree.unwatched()) if not holds_durations(tree.top / path)]
    untracked = filter(OwnCode(tree.top).holds, status.untracked)
    # git reports a staged change even though the index has it, and a submodule even for outputs in it.
    reported = {path for path in status.changed if not (tree.top / path / ".git").exists()}
    contents = _contents(tree, [*tracked, *untracked])
    return {path: new for path, new in contents.items() if path in reported or new != tree.index.get(path)}


def _submodule_content(tree: WorkTree) -> str:
    status = tree.status()
    changes = _git_changes(tree, status)
    if not changes:
        return status.commit
    return f"{status.commit}+{digest_of(changes)}"


class Snapshot(NamedTuple):
    """Paths count from `top`."""

    #: Without git nothing is tracked, and every file of code is a change.
    has_git: bool
    top: Path
    #: The id of each tracked file's content.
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


def take_snapshot(project: Project) -> Snapshot:
    with suppress(GitFailed):
        if tree := work_tree_of(project):
            status = tree.status()
            changes = _git_changes(tree, status)
            return Snapshot(
                has_git=True,
                top=tree.top,
                tracked=tree.index,
                changes=changes,
                commit=status.commit,
                branch=status.branch,
            )
    return snapshot_without_git(project)


def snapshot_without_git(project: Project) -> Snapshot:
    changes = {}
    with suppress(TooManyFiles):
        for path in list(OwnCode(project.root).walk()):
            with suppress(OSError):
                changes[path] = _digest((project.root / path).read_bytes().replace(b"\r\n", b"\n"))
    return Snapshot(has_git=False, top=project.root, tracked={}, changes=changes)
