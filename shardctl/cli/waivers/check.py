"""shardctl waivers check"""

from collections.abc import Callable
from pathlib import Path

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import shown, write_atomic
from shardctl.stages.table import StageTable
from shardctl.suite.existence.source_tree import SourceTree, source_tree
from shardctl.suite.whole import collected
from shardctl.waivers import check as checks
from shardctl.waivers.branches.repository import open_repository
from shardctl.waivers.file import WaivesFile


def _existence(project: Project, collect: bool) -> Callable[[str], str | None]:
    """Says why a test does not exist, or None if it may."""
    if not collect:
        return source_tree(project).missing

    return collected(project).missing


def _declared_platforms(project: Project) -> set[str] | None:
    if not project.settings.platforms:
        return None

    return StageTable(project).declared_tags()


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--fix", is_flag=True, help="Sort, and drop exact repeats and stray markers.")
@options.collect
@click.option("--staged", is_flag=True, help="Check what git would commit, rather than the work tree.")
@click.option("--skip-existence", is_flag=True, help="Do not look for tests that no longer exist.")
@options.waives_file
@options.formats("text", "json")
def check(
    files: tuple[str, ...],
    fix: bool,
    collect: bool,
    staged: bool,
    skip_existence: bool,
    waives_file: str | None,
    style: str,
) -> None:
    """Report every problem in waives.txt.

    \b
    Example:
      shardctl waivers check --collect
    """

    if staged and (files or fix or collect):
        raise ShardctlError("--staged cannot be used with FILE, --fix or --collect.")
    project = Project(waives_file=waives_file)
    paths = list(map(Path, files)) or [project.waives_file] * project.has_waivers
    missing = None if skip_existence else _existence(project, collect)
    if staged:
        with open_repository(project) as history:
            staged_text, deleted = history.staged(project.base)
        missing = missing and SourceTree(project.base, deleted).missing
    found = []
    for path in paths:
        if fix:
            with project.editing(path):
                file = WaivesFile.read(path)
                if (text := checks.fixed(project, file)) != file.text:
                    write_atomic(path, text)
                    output.note(f"fixed {file.name}")
        file = WaivesFile(staged_text, shown(path)) if staged else WaivesFile.read(path)
        problems = checks.check(project, file, _declared_platforms(project), missing)
        found += [{"file": file.name, "line": line, "message": message} for line, message in problems]
        for line, message in problems if style == "text" else ():
            output.print_lines([f"{file.name}:{line}: {message}"])
            output.annotate("error", message, file.name, line)
    if style == "json":
        output.print_json(found)
    if not paths:
        output.note(f"there is no {project.waives_file}, so there is nothing to check.")
    output.finish(found)
