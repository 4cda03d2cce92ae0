"""The git repository that `init` works in."""

from pathlib import Path

import git

from shardctl.config.project import Project
from shardctl.errors import ShardctlError


def open_repository(project: Project) -> git.Repo:
    try:
        return git.Repo(project.root, search_parent_directories=True)
    except git.InvalidGitRepositoryError:
        raise ShardctlError(f"{project.root} is not in a git repository. Run `git init` first.") from None


def top_of(repo: git.Repo) -> Path:
    return Path(str(repo.working_tree_dir)).resolve()


def default_branch(repo: git.Repo) -> str:
    """The remote's, if git knows it. Otherwise the likeliest."""
    remote = repo.git.symbolic_ref("--quiet", "--short", "refs/remotes/origin/HEAD", with_exceptions=False)
    if remote:
        return str(remote).removeprefix("origin/")
    for name in ("main", "master", "develop", "trunk"):
        if name in repo.heads:
            return name
    return str(repo.git.branch("--show-current")) or "main"
