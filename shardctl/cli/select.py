"""shardctl select"""

from typing import Any

import click

from shardctl.cli import options, output
from shardctl.sharding.request import Request
from shardctl.tasks import select as task


@click.command()
@options.split_inputs
@options.shard_inputs
@click.option("--expect-one", is_flag=True, help="Fail unless the shard holds exactly one test.")
@options.formats("ids", "lines", "json")
def select(expect_one: bool, style: str, **inputs: Any) -> None:
    """Print the tests that pytest-split will run in one shard.

    \b
    Examples:
      shardctl select --splits 4 --group 2 -- tests/unit -m "not slow"
      shardctl select --script-prefix launch.sh --test-list l0.txt --split-group 2 --expect-one
    """
    shard = task.select(Request(**inputs), expect_one)
    output.note(*shard.notes)
    if style == "json":
        output.print_json(shard)
        return
    for test in shard.tests:
        if test.waiver:
            cause = test.waiver["bug"] or test.waiver["reason"]
            output.note(f"waived: {test.id} {test.waiver['marker']} ({cause})")
    if style == "ids":
        output.print_lines(test.id for test in shard.tests)
    else:  # several tests may come from one line
        output.print_lines(dict.fromkeys(test.line or test.id for test in shard.tests))
