"""The folders of a project that pytest could take for its rootdir, and so count ids from."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

from shardctl.checkout.git import GitFailed
from shardctl.checkout.kinds import OwnCode, TooManyFiles
from shardctl.checkout.source import work_tree_of
from shardctl.config.project import Project, once_per_project
from shardctl.files import relative
from shardctl.suite.pytest_config import CONFIG_NAMES, predict_config

#: pytest may take a folder with one of these files for its rootdir.
_ROOTDIR_MARKS = (*CONFIG_NAMES, "setup.py")


@once_per_project
def possible_rootdirs(project: Project) -> list[str]:
    """Each is named from the project's base folder. The one that pytest would take from here comes first."""
    folders = [predict_config(project.cwd).rootdir, project.base, project.cwd, project.root]
    folders += _marked_folders(project)
    return list(dict.fromkeys(relative(folder, project.base) for folder in folders))


def _marked_folders(project: Project) -> list[Path]:
    """Empty if the project's files cannot be listed."""
    try:
        tree = work_tree_of(project)
        if tree is None:
            return _folders_with_marks(project.root, OwnCode(project.root).walk())
        untracked = filter(OwnCode(tree.top).holds, tree.status().untracked)
        return _folders_with_marks(tree.top, [*tree.index, *untracked])
    except (GitFailed, TooManyFiles):
        return []


def _folders_with_marks(top: Path, files: Iterable[str]) -> list[Path]:
    return [(top / file).parent for file in files if posixpath.basename(file) in _ROOTDIR_MARKS]
