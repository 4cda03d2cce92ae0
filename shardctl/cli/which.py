"""shardctl which"""

import click

from shardctl.cli import options
from shardctl.cli.places import print_places
from shardctl.config.project import Project
from shardctl.stages.locate import which_shards
from shardctl.stages.table import StageTable


@click.command()
@click.argument("test", metavar="[TESTID]", required=False)
@click.option("--bug", help="The tests that are waived for this bug.")
@options.table_inputs
@options.formats("text", "json")
def which(
    test: str | None, bug: str | None, assume_functions: bool, waives_file: str | None, style: str
) -> None:
    """Name the shards that run a test, and the /bot comment that starts them.

    TESTID is an id, a prefix or a fragment.

    \b
    Example:
      shardctl which test_fp8
    """
    table = StageTable(Project(waives_file=waives_file), assume_functions)
    located = which_shards(table, test, bug)
    if style == "text" and bug and any(place.skipped for place in located.places):
        hint = f"the stages skip these tests until they are unwaived; `/bot run --bug {bug}` runs them now."
        located = located._replace(notes=[*located.notes, hint])
    print_places(located, table.waivers, style)
