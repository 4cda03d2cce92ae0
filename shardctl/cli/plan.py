"""shardctl plan"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from shardctl.cli import options, output
from shardctl.errors import ShardctlError, count
from shardctl.results.machine_time import cost_in_words
from shardctl.sharding.overview import HOW_TO_RECORD, Overview
from shardctl.sharding.request import Request
from shardctl.tasks.plan import make_plan
from shardctl.timespans import parse_span, show_span

BAR_WIDTH = 30


@click.command()
@options.split_inputs
@click.option("--target-time", metavar="TIME", help="Find the fewest shards that each fit, such as 20m.")
@click.option("--stage", metavar="NAME", help="Take everything from this stage of shardctl.yaml.")
@click.option(
    "--margin",
    type=click.FloatRange(1, 1000),
    default=2.0,
    show_default=True,
    help="Time-outs over estimates.",
)
@click.option(
    "-o", "--output", "output_file", metavar="FILE", help="Pin the shards in this file, for --plan."
)
@options.formats("text", "json")
def plan(target_time: str | None, margin: float, output_file: str | None, style: str, **inputs: Any) -> None:
    """Show all shards at once, and optionally pin them.

    \b
    Example:
      shardctl plan --target-time 20m -o plan.json
    """
    if target_time and inputs["splits"]:
        raise ShardctlError("give --splits or --target-time, not both.")
    if output_file == "-":
        raise ShardctlError("shards read the plan later, so -o needs a file.")
    target = parse_span(target_time) if target_time else None
    file = Path(output_file) if output_file else None
    planning = make_plan(Request(**inputs), target, margin, file)
    output.note(*planning.notes)
    if style == "json":
        output.print_json(planning.overview)
    else:
        output.print_lines([*_bars(planning.overview), "", *_summary(planning.overview)])


def _bars(view: Overview) -> Iterator[str]:
    width = max(len(shard.name) for shard in view.shards)
    for shard in view.shards:
        bar = "#" * round(BAR_WIDTH * shard.estimate / (view.slowest or 1))
        time, tests = show_span(shard.estimate), count(shard.tests, "test")
        yield f"{shard.name:{width}}  {bar:{BAR_WIDTH}}  {time:>7}  {tests}"


def _summary(view: Overview) -> Iterator[str]:
    total = sum(shard.tests for shard in view.shards)
    if view.guessed_tests >= total:
        yield f"No duration is known, so each test counts as 1s. {HOW_TO_RECORD}"
    yield f"slowest shard: {show_span(view.slowest)}, with {count(view.splits, 'shard')} by {view.algorithm}"
    if view.limited_by:
        yield f"lower bound:   {show_span(view.lower_bound)}, set by {view.limited_by}"
    else:
        yield f"lower bound:   {show_span(view.lower_bound)}"
        yield f"longest test:  {show_span(view.longest_seconds)}, {view.longest_test}"
    guessed = f"{view.guessed_tests:,} of {count(total, 'test')}"
    yield f"guessed:       {guessed}, {view.guessed_share:.0%} of the time"
    yield f"cost:          {cost_in_words([view.machine_hours], [view.gpu_hours])}"
    yield (
        f"time-outs:     {view.test_timeout_minutes}m a test, {view.job_timeout_minutes}m a job "
        f"(a margin of {view.margin:g} times the estimate, and a minute for a job to start)"
    )
    if view.with_setup_aware is not None:
        saved = show_span(max(0, view.slowest - view.with_setup_aware))
        time = show_span(view.with_setup_aware)
        yield f"--splitting-algorithm setup_aware would take {time}, and save {saved}"
