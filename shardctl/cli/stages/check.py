"""shardctl stages check"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.stages.check import check_stages
from shardctl.stages.table import StageTable


@click.command()
@options.table_inputs
@click.option("--no-collect", is_flag=True, help="Look for tests that no stage runs only in test-db files.")
@options.formats("text", "json")
def check(assume_functions: bool, waives_file: str | None, no_collect: bool, style: str) -> None:
    """Find empty or overfull shards, unrun tests, idle waivers and time-outs that cannot work.

    \b
    Example:
      shardctl stages check
    """
    table = StageTable(Project(waives_file=waives_file), assume_functions)
    flaws = check_stages(table, with_pytest=not no_collect)
    if style == "json":
        output.print_json(flaws)
    else:
        output.print_lines(f"{flaw.where}: {flaw.message}" for flaw in flaws)
    output.finish(flaws)
