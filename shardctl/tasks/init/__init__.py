"""Sets a project up, in steps that each have a file here.

Every step is safe to repeat. It does its work as it is iterated, and yields a line for each thing that it
changed, so that the user learns of those even if a later step fails.
"""

from collections.abc import Iterator

import git

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.tasks.init.commit_hook import install_commit_hook
from shardctl.tasks.init.merge_driver import install_merge_driver
from shardctl.tasks.init.starter_files import write_starter_files


def install(project: Project) -> Iterator[str]:
    try:
        repo = git.Repo(project.root, search_parent_directories=True)
    except git.InvalidGitRepositoryError:
        raise ShardctlError(f"{project.root} is not in a git repository. Run `git init` first.") from None
    with repo:
        yield from write_starter_files(project)
        yield from install_merge_driver(project, repo)
        yield from install_commit_hook(project, repo)
