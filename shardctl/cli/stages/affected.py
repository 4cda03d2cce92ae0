"""shardctl stages affected"""

import click

from shardctl.cli import options
from shardctl.cli.places import print_places
from shardctl.config.project import Project
from shardctl.stages.affected import affected_shards
from shardctl.stages.table import StageTable


@click.command()
@click.option("--base", metavar="REF", required=True, help="The branch that this one will be merged into.")
@options.table_inputs
@options.formats("text", "json")
def affected(base: str, assume_functions: bool, waives_file: str | None, style: str) -> None:
    """Name the shards that run the tests whose waivers this branch changes.

    \b
    Example:
      shardctl stages affected --base origin/main
    """
    table = StageTable(Project(waives_file=waives_file), assume_functions)
    print_places(affected_shards(table, base), table.waivers, style)
