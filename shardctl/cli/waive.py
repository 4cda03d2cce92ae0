"""shardctl waive"""

from datetime import datetime

import click

from shardctl.cli import options, output
from shardctl.cli.edits import print_edit
from shardctl.config.project import Project
from shardctl.suite.grammar import Marker
from shardctl.tasks import waive as task
from shardctl.waivers.subjects import STDIN, GivenTests


@click.command()
@options.edit_inputs
@click.option("--xfail", "marker", flag_value="XFAIL", help="Run the test, and expect it to fail.")
@click.option(
    "--unstable", "marker", flag_value="UNSTABLE", help="Run the test, and never fail the job for it."
)
@click.option(
    "--until",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="`waivers audit` lists it after this day.",
)
@click.option("--relink", is_flag=True, help="Take over a test that another bug holds.")
@click.option("--skip-existence", is_flag=True, help="Waive a test that is not in this checkout.")
def waive(
    bug: str,
    tests: tuple[str, ...],
    platform: str | None,
    junit: tuple[str, ...],
    waives_file: str | None,
    dry_run: bool,
    style: str,
    marker: str | None,
    until: datetime | None,
    relink: bool,
    skip_existence: bool,
) -> None:
    """Skip tests until BUG is fixed.

    BUG is a number, a key such as PROJ-12, #12 or a link. TESTID is a test, function, class, file or
    folder; - reads ids from stdin.

    \b
    Example:
      shardctl waive 4100001 'tests/test_api.py::test_load[large]' --platform H100
    """
    if not (tests or junit) and output.stdin_is_not_a_terminal():
        tests = (STDIN,)
    edit = task.waive(
        Project(waives_file=waives_file),
        bug,
        GivenTests(tests, junit, platform),
        marker=Marker(marker or Marker.SKIP),
        until=until.date() if until else None,
        relink=relink,
        check_tests=not skip_existence,
        dry_run=dry_run,
    )
    print_edit(edit, style, dry_run)
