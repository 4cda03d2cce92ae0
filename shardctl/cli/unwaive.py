"""shardctl unwaive"""

import click

from shardctl.cli import options, output
from shardctl.cli.edits import print_edit
from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.tasks import unwaive as task
from shardctl.waivers.subjects import STDIN, GivenTests


@click.command()
@options.edit_inputs
@click.option("--all", "every", is_flag=True, help="Remove all of the bug's waivers, and leave stdin alone.")
@click.option("--any-bug", is_flag=True, help="Remove the tests' waivers whichever bug holds them.")
def unwaive(
    bug: str,
    tests: tuple[str, ...],
    platform: str | None,
    junit: tuple[str, ...],
    waives_file: str | None,
    dry_run: bool,
    style: str,
    every: bool,
    any_bug: bool,
) -> None:
    """Remove BUG's waivers of these tests, or all of them.

    Without TESTID it reads ids from a pipe or a file on stdin, and otherwise means --all. Where stages are
    declared, it ends with the /bot comment that runs the tests.

    \b
    Example:
      shardctl unwaive 4100001 --all
    """
    project = Project(waives_file=waives_file)
    if every and (tests or junit):
        raise ShardctlError("give tests or --all, not both.")
    if not (tests or junit or every) and output.stdin_is_data():
        tests = (STDIN,)
    unwaived = task.unwaive(
        project, bug, GivenTests(tests, junit, platform), any_bug=any_bug, dry_run=dry_run
    )
    print_edit(unwaived.edit, style, dry_run, unwaived.bot_line)
