"""shardctl which"""

import click

from shardctl.cli import options
from shardctl.cli.places import _show, _table
from shardctl.errors import ShardctlError
from shardctl.stages.locate import Locator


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

    if (test is None) == (bug is None):
        raise ShardctlError("give a TESTID or --bug, but not both.")
    locator = Locator(_table(assume_functions, waives_file))
    _show(locator, locator.of_bug(bug) if bug else locator.of_test(test or ""), style, bug)
