"""shardctl stages list"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.results.machine_time import cost_in_words, show_hours
from shardctl.stages.summary import ShardSummary, summarize_stages
from shardctl.stages.table import StageTable
from shardctl.timespans import show_span


@click.command("list")
@options.table_inputs
@options.formats("text", "json")
def list_command(assume_functions: bool, waives_file: str | None, style: str) -> None:
    """Print every shard, with its test count, estimate and cost.

    \b
    Example:
      shardctl stages list --format json
    """
    table = StageTable(Project(waives_file=waives_file), assume_functions)
    shards = []
    for summary in summarize_stages(table):
        output.note(*summary.notes)
        shards += summary.shards
    if style == "json":
        output.print_json(shards)
    else:
        headers = ["stage", "when", "gpus", "nodes", "tests", "estimate", "machine-hours", "GPU-hours"]
        output.print_table(headers, [_row(shard) for shard in shards])
        cost = cost_in_words([one.machine_hours for one in shards], [one.gpu_hours for one in shards])
        output.note(f"all shards together: {cost}")


def _row(shard: ShardSummary) -> list[object]:
    gpus = "-" if shard.gpus is None else shard.gpus
    hours = [show_hours(shard.machine_hours), show_hours(shard.gpu_hours)]
    return [shard.name, shard.when, gpus, shard.nodes, shard.tests, show_span(shard.estimate), *hours]
