"""shardctl stages check"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.errors import count
from shardctl.stages.check import check_stages
from shardctl.stages.table import StageTable


@click.command()
@options.table_inputs
@click.option(
    "--collect/--no-collect",
    default=None,
    help="Look for tests that no stage runs in pytest's collection too, or only in test-db files. "
    "Default: collect, unless shardctl.yaml has assume-functions.",
)
@options.formats("text", "json")
def check(assume_functions: bool, waives_file: str | None, collect: bool | None, style: str) -> None:
    """Find empty or overfull shards, unrun tests, idle waivers and time-outs that cannot work.

    \b
    Example:
      shardctl stages check
    """
    table = StageTable(Project(waives_file=waives_file), assume_functions)
    if collect is None:
        collect = not table.project.settings.assume_functions
        if not collect:
            output.note("with assume-functions, only --collect finds the tests that no list names.")
    flaws = check_stages(table, with_pytest=collect)
    if style == "json":
        output.print_json(flaws)
    else:
        output.print_lines(f"{flaw.where}: {flaw.message}" for flaw in flaws)
    if not flaws:
        output.all_clear(f"no problems in {count(len(table.stages), 'stage')}.", style)
    output.finish(flaws)
