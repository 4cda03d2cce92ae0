"""Checks files of waivers, as they are in the work tree or as git would commit them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.files import shown, write_atomic
from shardctl.suite.existence.source_tree import SourceTree, source_tree
from shardctl.suite.whole import collected
from shardctl.waivers.check import WhyMissing, find_problems
from shardctl.waivers.file import Problem, WaivesFile
from shardctl.waivers.fix import fixed_text
from shardctl.waivers.platforms import allowed_platforms


class CheckedFile(NamedTuple):
    name: str
    was_fixed: bool
    #: Those that are left.
    problems: list[Problem]


def check_waivers(
    project: Project, paths: Sequence[Path], *, staged: bool, fix: bool, check_tests: bool, collect: bool
) -> Iterator[CheckedFile]:
    """Check the files one by one. The default is the project's own, if it has one.

    `staged` goes with none of `paths`, `fix` and `collect`. With `collect`, pytest says which tests exist.
    """
    if staged:
        yield from _check_staged(project, check_tests)
        return
    why_missing = None
    if check_tests:
        why_missing = _existence_check(project, collect)
    if not paths and project.has_waivers:
        paths = [project.waives_file]
    for path in paths:
        was_fixed = False
        if fix:
            was_fixed = _fix(project, path)
        file = WaivesFile.read(path)
        problems = find_problems(project, file, allowed_platforms(project), why_missing)
        yield CheckedFile(file.name, was_fixed, problems)


def _existence_check(project: Project, collect: bool) -> WhyMissing:
    if collect:
        return collected(project).missing
    return source_tree(project).missing


def _fix(project: Project, path: Path) -> bool:
    """Mend a file, and say whether that changed it."""
    with project.editing(path):
        file = WaivesFile.read(path)
        text = fixed_text(project, file)
        if text == file.text:
            return False
        write_atomic(path, text)
        return True


def _check_staged(project: Project, check_tests: bool) -> Iterator[CheckedFile]:
    from shardctl.waivers.branches.repository import open_repository  # GitPython

    with open_repository(project) as repository:
        text, deleted_files = repository.staged(project.base)
    if not project.has_waivers:
        return
    why_missing = None
    if check_tests:
        why_missing = SourceTree(project.base, deleted_files).missing
    file = WaivesFile(text, shown(project.waives_file))
    problems = find_problems(project, file, allowed_platforms(project), why_missing)
    yield CheckedFile(file.name, was_fixed=False, problems=problems)
