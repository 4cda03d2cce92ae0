"""shardctl status"""

import click

from shardctl.cli import options, output
from shardctl.files import shown
from shardctl.jobs.status import ShardStatus, status_of
from shardctl.timespans import show_span


@click.command()
@options.run_name
@options.formats("text", "json")
def status(name: str | None, style: str) -> None:
    """Show each shard's state, its place in the queue, and why it waits.

    \b
    Example:
      shardctl status
    """
    found = status_of(name)
    if style == "json":
        output.print_json({"run": shown(found.folder), "shards": found.shards})
        return
    output.note(f"run {found.folder.name}")
    rows = [_row(shard) for shard in found.shards]
    output.print_table(["shard", "state", "queue", "tests", "time", "reason"], rows)


def _row(shard: ShardStatus) -> list[object]:
    time = ""
    if shard.seconds:
        time = show_span(shard.seconds)
    tests = f"{shard.finished_tests}/{shard.tests}"
    return [shard.name, shard.state, shard.position or "", tests, time, shard.reason]
