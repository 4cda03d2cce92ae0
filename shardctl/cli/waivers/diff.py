"""shardctl waivers diff"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.waivers.branches.changes import NOT_WAIVED
from shardctl.waivers.branches.differences import WORK_TREE, Difference, differences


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
    found = differences(Project(waives_file=waives_file), ref, other)
    if style == "json":
        output.print_json(found)
    else:
        output.print_lines(_describe(difference, ref, other or WORK_TREE) for difference in found)
    if not found:
        output.all_clear(f"the waivers of {ref} and {other or WORK_TREE} are the same.", style)


def _describe(difference: Difference, left_name: str, right_name: str) -> str:
    if not difference.made_on:
        left = difference.left or NOT_WAIVED
        right = difference.right or NOT_WAIVED
        return f"changed on both: {difference.test} is {left} on {left_name}, {right} on {right_name}"
    # The new terms or, for a removal, the old ones.
    if difference.made_on == left_name:
        terms = difference.left or difference.right
    else:
        terms = difference.right or difference.left
    change = f"{difference.action} on {difference.made_on}"
    return f"port to {difference.port_to}: {difference.test} {terms}, {change}"
