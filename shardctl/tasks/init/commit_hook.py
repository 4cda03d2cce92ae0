"""Has git check the waivers before each commit.

A project that uses the pre-commit tool gets an entry in that tool's configuration. Any other gets a script
of shardctl's own as git's hook, and so does one where the tool cannot be installed.
"""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import git

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import relative, shown
from shardctl.tasks.init.pre_commit_config import HOOK_ID, with_hook
from shardctl.tasks.init.programs import find_program, shardctl_on_this_machine
from shardctl.tasks.init.writing import text_or_empty, write_if_changed

#: The line by which shardctl knows a script as its own, and so as one that it may replace.
_SIGNATURE = f"# {HOOK_ID}\n"
_EXECUTABLE = 0o755
_CONFIG_NAME = ".pre-commit-config.yaml"
#: In the script that the tool writes, or in one that calls the tool. Any hook's comments may say pre-commit.
_RUNS_PRE_COMMIT = r"(?m)^[^#\n]*(?:hook-impl|pre[-_]commit[\"']? +run\b)"


class _GitHook:
    """The file that git runs before a commit. With core.hooksPath it may lie anywhere."""

    def __init__(self, repo: git.Repo) -> None:
        self.work_tree = Path(str(repo.working_tree_dir))
        self.path: Path = self.work_tree / repo.git.rev_parse("--git-path", "hooks/pre-commit")
        self.is_in_git_folder = self._lies_in(Path(repo.common_dir))
        self.is_in_clone = self.is_in_git_folder or self._lies_in(self.work_tree)

    def _lies_in(self, folder: Path) -> bool:
        return self.path.resolve().is_relative_to(folder.resolve())

    def mentions(self, words: str) -> bool:
        return words in text_or_empty(self.path)

    @property
    def runs_pre_commit(self) -> bool:
        return bool(re.search(_RUNS_PRE_COMMIT, text_or_empty(self.path)))


def install_commit_hook(project: Project, repo: git.Repo) -> Iterator[str]:
    hook = _GitHook(repo)
    if config := _pre_commit_config(project, hook):
        yield from _install_through_pre_commit(hook, config)
        if hook.runs_pre_commit:
            return
    yield from _install_own_script(hook, _check_command(hook))


def _pre_commit_config(project: Project, hook: _GitHook) -> Path | None:
    """The one at the top of the repository, unless the project's own is in use or is the only one."""
    at_top = hook.work_tree / _CONFIG_NAME
    own = project.root / _CONFIG_NAME
    if own.exists() and (hook.mentions(relative(own, hook.work_tree)) or not at_top.exists()):
        return own
    if at_top.exists():
        return at_top
    return None


def _install_through_pre_commit(hook: _GitHook, config: Path) -> Iterator[str]:
    yield from write_if_changed(config, with_hook(text_or_empty(config), shown(config)))
    pre_commit = find_program("pre-commit")
    if pre_commit and not hook.runs_pre_commit:
        # It refuses where core.hooksPath is set. That is no error, since a script can take its place.
        command = [pre_commit, "install", f"--config={relative(config, hook.work_tree)}"]
        done = subprocess.run(command, cwd=hook.work_tree, capture_output=True, text=True)
        yield (done.stdout or done.stderr).strip()
    if not shutil.which("shardctl"):
        yield "note: pre-commit looks for shardctl on PATH, where it is not now"


def _check_command(hook: _GitHook) -> str:
    """git starts it at the top of the work tree, and it serves all the projects in there."""
    shardctl = "shardctl"
    if hook.is_in_git_folder:  # any other hook may be committed, and must name no path of this machine
        shardctl = shardctl_on_this_machine()
    return f"{shardctl} waivers check --staged --all-projects"


def _install_own_script(hook: _GitHook, command: str) -> Iterator[str]:
    if not hook.is_in_clone:
        obstacle = "lies outside this clone (see core.hooksPath), and serves others too"
    elif hook.path.exists() and not hook.mentions(_SIGNATURE):
        obstacle = "is your own"
    else:
        yield from write_if_changed(hook.path, f"#!/bin/sh\n{_SIGNATURE}{command}\n")
        hook.path.chmod(_EXECUTABLE)
        return
    if not hook.mentions("waivers check"):
        raise ShardctlError(
            f"no commit hook was installed, since {shown(hook.path)} {obstacle}. "
            f"To check waivers before each commit, add this line to it: {command} || exit 1"
        )
