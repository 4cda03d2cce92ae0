"""shardctl waivers check"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.errors import ShardctlError, some
from shardctl.tasks.check_waivers import CheckedFile, CheckRequest, check_waivers


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--fix", is_flag=True, help="Sort, and drop exact repeats and stray markers.")
@options.collect
@click.option("--staged", is_flag=True, help="Check what git would commit, rather than the work tree.")
@click.option("--all-projects", is_flag=True, help="Without FILE, also check the projects in subfolders.")
@click.option("--skip-existence", is_flag=True, help="Do not look for waivers that match no test.")
@options.waives_file
@options.formats("text", "json")
def check(
    files: tuple[str, ...],
    fix: bool,
    collect: bool,
    staged: bool,
    all_projects: bool,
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
    if waives_file and not files:
        files = (waives_file,)
    request = CheckRequest(files, all_projects, staged, fix, check_tests=not skip_existence, collect=collect)
    _check_and_print(Project(), request, style)


def _check_and_print(project: Project, request: CheckRequest, style: str) -> None:
    checked = []
    for file in check_waivers(project, request):  # one by one, since a later file may be unreadable
        _print_file(file, style)
        checked.append(file)
    if style == "json":
        output.print_json(_as_json(checked))
    has_problems = any(file.problems for file in checked)
    if not checked:
        output.note(f"there is no {project.waives_file}, so there is nothing to check.")
    elif not has_problems:
        output.all_clear(f"no problems in {some([file.name for file in checked])}.", style)
    output.finish(has_problems)


def _print_file(file: CheckedFile, style: str) -> None:
    if file.was_fixed:
        output.note(f"fixed {file.name}")
    if style == "text":
        for problem in file.problems:
            output.print_lines([f"{file.name}:{problem.line}: {problem.message}"])
            output.annotate("error", problem.message, file.name, problem.line)


def _as_json(checked: list[CheckedFile]) -> list[dict[str, object]]:
    rows = []
    for file in checked:
        for problem in file.problems:
            rows.append({"file": file.name, "line": problem.line, "message": problem.message})
    return rows
