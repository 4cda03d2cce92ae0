"""shardctl durations check"""

from typing import Any

import click

from shardctl.cli import options, output
from shardctl.durations.health import Health
from shardctl.errors import count, some
from shardctl.files import shown
from shardctl.sharding.request import Request
from shardctl.tasks.check_durations import check_durations


@click.command()
@options.durations_path
@options.test_list
@click.option("--stage", metavar="NAME", help="Take the durations file and the tests from this stage.")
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
    checked = check_durations(Request(**inputs))
    file = shown(checked.file)
    health = checked.health
    if style == "json":
        output.print_json({"file": file, "share": health.share, **health._asdict()})
    else:
        output.print_lines(_lines(file, health))
    output.finish(health.share * 100 < fail_under)


def _lines(file: str, health: Health) -> list[str]:
    lines = [f"{file}: {health.matched:,} of {count(health.tests, 'test')} match ({health.share:.1%})"]
    if health.dead:
        lines.append(f"{count(len(health.dead), 'dead key')}: {some(health.dead)}")
    if health.prefix:
        lines.append(f"likely prefix mismatch: {health.prefix}")
    if health.unstable:
        lines.append(f"ids that look unstable: {some(health.unstable)}")
    if health.impossible:
        lines.append(f"impossible times, which the next measurement replaces: {some(health.impossible)}")
    return lines
