"""Checks files of waivers, as they are in the work tree or as git would commit them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import shown, write_atomic
from shardctl.suite.existence.installed import is_pre_commits_environment
from shardctl.suite.whole import collected
from shardctl.waivers.check import find_problems
from shardctl.waivers.file import Problem, WaivesFile
from shardctl.waivers.fix import fixed_text
from shardctl.waivers.projects import project_for, projects_below
from shardctl.waivers.targets import Targets


class CheckRequest(NamedTuple):
    #: The default is the project's own file or, if it has none, that of each project in a subfolder.
    files: Sequence[str]
    #: Those of the projects in subfolders in any case.
    all_projects: bool
    #: It goes with neither `fix` nor `collect`.
    staged: bool
    fix: bool
    check_tests: bool
    #: pytest says which tests exist.
    collect: bool


class CheckedFile(NamedTuple):
    name: str
    was_fixed: bool
    #: Those that are left.
    problems: list[Problem]


def check_waivers(project: Project, request: CheckRequest) -> Iterator[CheckedFile]:
    """Check the files one by one, each by the settings of the project that it lies in."""
    if request.collect and is_pre_commits_environment():
        raise ShardctlError(
            "--collect cannot import the tests in pre-commit's own environment. "
            "Give the hook `language: system`, so that it runs the project's shardctl."
        )
    for owner in _projects(project, request):
        if request.staged:
            yield _check_staged(owner, request)
        else:
            yield _check_work_tree(owner, request)


def _projects(project: Project, request: CheckRequest) -> Iterator[Project]:
    """One for each file to check, which is its `waives_file`."""
    if request.files:
        for file in request.files:
            yield project_for(project, file)
        return
    if project.has_waivers:
        yield project
    if request.all_projects or not project.has_waivers:
        yield from projects_below(project)


def _check_work_tree(project: Project, request: CheckRequest) -> CheckedFile:
    was_fixed = request.fix and _fix(project, project.waives_file)
    file = WaivesFile.read(project.waives_file)
    targets = None
    if request.check_tests and request.collect:
        targets = Targets(project, collected=collected(project))
    elif request.check_tests:
        targets = Targets(project)
    return CheckedFile(file.name, was_fixed, find_problems(project, file, targets))


def _fix(project: Project, path: Path) -> bool:
    """Mend a file, and say whether that changed it."""
    with project.editing(path):
        file = WaivesFile.read(path)
        text = fixed_text(project, file)
        if text == file.text:
            return False
        write_atomic(path, text)
        return True


def _check_staged(project: Project, request: CheckRequest) -> CheckedFile:
    from shardctl.waivers.branches.repository import open_repository  # GitPython

    with open_repository(project) as repository:
        text, deleted_files = repository.staged(project.base)
    targets = None
    if request.check_tests:
        targets = Targets(project, deleted_files)
    file = WaivesFile(text, shown(project.waives_file))
    return CheckedFile(file.name, was_fixed=False, problems=find_problems(project, file, targets))
