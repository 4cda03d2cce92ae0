"""shardctl waivers diff"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.waivers.branches.compare import WORK_TREE, differences
from shardctl.waivers.branches.repository import open_repository


@click.command()
@click.argument("ref")
@click.argument("other", metavar="[REF]", required=False)
@options.waives_file
@options.formats("text", "json")
def diff(ref: str, other: str | None, waives_file: str | None, style: str) -> None:
    """Show how two branches' waivers differ, and which side lacks each change.

    The second REF defaults to the work tree.

    \b
    Example:
      shardctl waivers diff release/1.2 main
    """

    project = Project(waives_file=waives_file)
    with open_repository(project) as history:
        found = differences(project, history, ref, other)
    if style == "json":
        output.print_json(found)
        return
    for test, left, right, action, made_on, port_to in found:
        if made_on:
            terms = (left or right) if made_on == ref else (right or left)
            output.print_lines([f"port to {port_to}: {test} {terms}, {action} on {made_on}"])
        else:
            sides = f"{left or 'not waived'} on {ref}, {right or 'not waived'} on {other or WORK_TREE}"
            output.print_lines([f"changed on both: {test} is {sides}"])
