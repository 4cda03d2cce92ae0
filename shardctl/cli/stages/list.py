"""shardctl stages list"""

import click

from shardctl.cli import options, output
from shardctl.cli.places import _table
from shardctl.timespans import show_span


@click.command("list")
@options.table_inputs
@options.formats("text", "json")
def list_command(assume_functions: bool, waives_file: str | None, style: str) -> None:
    """Print every shard, with its test count and estimate.

    \b
    Example:
      shardctl stages list --format json
    """
    table = _table(assume_functions, waives_file).require_stages()
    shards, rows = [], []
    for stage in table.stages:
        split = table.split(stage)
        output.note(*(f"{stage.name}: {note}" for note in split.notes))
        facts = {
            key: getattr(stage, key) for key in ("platforms", "backend", "when", "gpus", "nodes", "timeout")
        }
        for name, tests, estimate in zip(stage.shards, split.ids, split.estimates, strict=True):
            shards.append(
                {"name": name, "stage": stage.name, "tests": len(tests), "estimate": estimate, **facts}
            )
            rows.append([name, stage.when, stage.gpus or "-", stage.nodes, len(tests), show_span(estimate)])
    if style == "json":
        output.print_json(shards)
    else:
        output.print_table(["stage", "when", "gpus", "nodes", "tests", "estimate"], rows)
