"""Finds the projects in a repository's subfolders. Commit hooks run at its top, wherever the project is."""

from collections.abc import Iterator
from pathlib import Path

from shardctl.checkout.git import GitFailed, WorkTree
from shardctl.config.project import Project, find_root
from shardctl.config.settings import CONFIG_NAME, DEFAULT_WAIVES
from shardctl.errors import ShardctlError


def project_for(outer: Project, waives_file: str) -> Project:
    """The project with that file of waivers: the one in a subfolder that holds it, or else the outer one."""
    path = outer.cwd / waives_file
    root = find_root(path.parent.resolve())
    if root and outer.root in root.parents:
        return Project(root, path)
    return Project(outer.cwd, path)


def projects_below(outer: Project) -> Iterator[Project]:
    """Those that git tracks, and that have waivers."""
    tree = WorkTree.around(outer.root)
    if tree is None:
        return
    try:
        tracked = tree.index
    except GitFailed:
        raise ShardctlError(f"git cannot list the files in {tree.top}. See what `git status` says.") from None
    roots: set[Path] = set()
    for mark in (f"/{CONFIG_NAME}", f"/{DEFAULT_WAIVES}"):
        roots.update(tree.top / file.removesuffix(mark) for file in tracked if file.endswith(mark))
    for root in sorted(roots):
        if outer.root in root.parents and find_root(root) == root:  # its files may have been deleted
            project = Project(root)
            if project.has_waivers:
                yield project
