"""The folders of a project that pytest could take for its rootdir, and so count ids from."""

from contextlib import suppress
from pathlib import Path

from shardctl.checkout.git import GitFailed
from shardctl.checkout.kinds import OwnCode, TooManyFiles
from shardctl.checkout.source import work_tree_of
from shardctl.config.project import Project, once_per_project
from shardctl.files import relative
from shardctl.suite.pytest_config import CONFIG_NAMES, predict_setup


def _marks(project: Project) -> list[Path]:
    top, paths = project.root, list[str]()
    with suppress(GitFailed, TooManyFiles):
        if tree := work_tree_of(project):
            top, paths = tree.top, [*tree.index, *filter(OwnCode(tree.top).holds, tree.status().untracked)]
        else:
            paths = list(OwnCode(top).walk())
    return [top / path for path in paths if path.rpartition("/")[2] in (*CONFIG_NAMES, "setup.py")]


@once_per_project
def possible_rootdirs(project: Project) -> list[str]:
    """From the folder that waivers name tests from. The one that pytest would take from here comes first."""
    folders = [predict_setup(project.cwd).rootdir, project.base, project.cwd, project.root]
    folders += [mark.parent for mark in _marks(project)]
    return list(dict.fromkeys(relative(folder, project.base) for folder in folders))
