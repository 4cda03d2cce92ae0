"""shardctl stages affected"""

import click

from shardctl.cli import options, output
from shardctl.cli.places import _show, _table
from shardctl.stages.locate import Locator
from shardctl.waivers.branches.compare import own_changes
from shardctl.waivers.branches.repository import open_repository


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

    table = _table(assume_functions, waives_file)
    with open_repository(table.project) as history:
        changes = own_changes(table.project, history, base)
    locator = Locator(table)
    places = locator.of_waivers([change.entry for change in changes])
    if not places:
        output.note("no stage runs the tests whose waivers changed." if changes else "no waiver has changed.")
    _show(locator, places, style)
