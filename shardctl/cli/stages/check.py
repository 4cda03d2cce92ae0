"""shardctl stages check"""

import click

from shardctl.cli import options, output
from shardctl.cli.places import _table
from shardctl.stages.check import check_stages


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

    findings = check_stages(_table(assume_functions, waives_file), not no_collect)
    if style == "json":
        output.print_json(findings)
    else:
        output.print_lines(f"{finding.where}: {finding.message}" for finding in findings)
    output.finish(findings)
