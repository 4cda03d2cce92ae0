"""plan."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shardctl.cli import common
from shardctl.errors import ShardctlError, count
from shardctl.files import write_atomic
from shardctl.timespans import parse_span, show_span

if TYPE_CHECKING:
    from shardctl.sharding.overview import Overview

BAR_WIDTH = 30


def _lines(view: "Overview") -> Iterator[str]:
    from shardctl.sharding.overview import HOW_TO_RECORD

    width = max(len(shard.name) for shard in view.shards)
    for name, tests, estimate in view.shards:
        bar = "#" * round(BAR_WIDTH * estimate / (view.slowest or 1))
        yield f"{name:{width}}  {bar:{BAR_WIDTH}}  {show_span(estimate):>7}  {count(tests, 'test')}"
    limit = f", set by {view.limited_by}" if view.limited_by else ""
    total = sum(shard.tests for shard in view.shards)
    yield ""
    if view.guessed_tests >= total:
        yield f"No duration is known, so each test counts as 1s. {HOW_TO_RECORD}"
    yield f"slowest shard: {show_span(view.slowest)}, with {count(view.splits, 'shard')} by {view.algorithm}"
    yield f"lower bound:   {show_span(view.lower_bound)}{limit}"
    if not limit:
        yield f"longest test:  {show_span(view.longest_seconds)}, {view.longest_test}"
    yield (
        f"guessed:       {view.guessed_tests:,} of {count(total, 'test')}, "
        f"{view.guessed_share:.0%} of the time"
    )
    yield (
        f"time-outs:     {view.test_timeout_minutes}m a test, {view.job_timeout_minutes}m a job "
        f"(a margin of {view.margin:g} times the estimate, and a minute for a job to start)"
    )
    if view.with_setup_aware is not None:
        saved = show_span(max(0, view.slowest - view.with_setup_aware))
        yield (
            f"--splitting-algorithm setup_aware would take {show_span(view.with_setup_aware)}, "
            f"and save {saved}"
        )


@click.command()
@common.split_inputs
@click.option("--target-time", metavar="TIME", help="Find the fewest shards that each fit, such as 20m.")
@click.option("--stage", metavar="NAME", help="Take everything from this stage of shardctl.yaml.")
@click.option(
    "--margin",
    type=click.FloatRange(1, 1000),
    default=2.0,
    show_default=True,
    help="Time-outs over estimates.",
)
@click.option("-o", "--output", metavar="FILE", help="Pin the shards in this file, for --plan.")
@common.formats("text", "json")
def plan(target_time: str | None, margin: float, output: str | None, style: str, **inputs: Any) -> None:
    """Show all shards at once, and optionally pin them.

    \b
    Example:
      shardctl plan --target-time 20m -o plan.json
    """
    from shardctl import api
    from shardctl.sharding.overview import fewest_shards, overview
    from shardctl.sharding.plan import dump_plan
    from shardctl.sharding.split import Splitter

    if target_time and inputs["splits"]:
        raise ShardctlError("give --splits or --target-time, not both.")
    if output == "-":
        raise ShardctlError("shards read the plan later, so -o needs a file.")
    target = parse_span(target_time) if target_time else None
    splitter = Splitter(api.to_spec(api.Request(**inputs))._replace(group=None), need_splits=not target)
    split = fewest_shards(splitter, target) if target else splitter.split()
    view = overview(splitter, split, margin)
    common.note(*split.spec.notes)
    if output:
        write_atomic(Path(output), dump_plan(split))
    common.print_json(view) if style == "json" else common.print_lines(_lines(view))
