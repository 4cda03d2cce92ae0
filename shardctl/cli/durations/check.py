"""shardctl durations check"""

from typing import Any

import click

from shardctl.cli import options, output
from shardctl.durations.health import check_health
from shardctl.errors import count, some
from shardctl.files import shown
from shardctl.sharding.options import settle
from shardctl.sharding.request import Request
from shardctl.sharding.splitter import Splitter
from shardctl.tasks.requests import inputs_of

suite_inputs = options.stacked(
    options.durations_path,
    options.test_list,
    click.option("--stage", metavar="NAME", help="Take the durations file and the tests from this stage."),
)


def _splitter(inputs: dict[str, Any]) -> "Splitter":

    return Splitter(settle(inputs_of(Request(**inputs))))


@click.command()
@suite_inputs
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    default=0,
    metavar="PERCENT",
    help="Exit 1 if fewer tests match.",
)
@options.formats("text", "json")
@options.pytest_args
def check(fail_under: float, style: str, **inputs: Any) -> None:
    """Report how well the durations fit the tests.

    \b
    Example:
      shardctl durations check --fail-under 90
    """

    splitter = _splitter(inputs)
    health = check_health(
        [test.id for test in splitter.workload.suite.tests],
        splitter.workload.durations.seconds,
        splitter.options.project.is_mapped,
    )
    if style == "json":
        output.print_json(
            {"file": shown(splitter.options.durations_file), "share": health.share, **health._asdict()}
        )
    else:
        lines = [
            f"{shown(splitter.options.durations_file)}: "
            f"{health.matched:,} of {count(health.tests, 'test')} match "
            f"({health.share:.1%})"
        ]
        lines += [f"{count(len(health.dead), 'dead key')}: {some(health.dead)}"] * bool(health.dead)
        lines += [f"likely prefix mismatch: {health.prefix}"] * bool(health.prefix)
        lines += [f"ids that look unstable: {some(health.unstable)}"] * bool(health.unstable)
        output.print_lines(lines)
    output.finish(health.share * 100 < fail_under)
