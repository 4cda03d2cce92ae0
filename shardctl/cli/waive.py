"""shardctl waive"""

from datetime import datetime

import click

from shardctl.cli import options, output
from shardctl.cli.edits import _asked, _show
from shardctl.config.project import Project
from shardctl.errors import ShardctlError, nearest
from shardctl.stages.table import StageTable
from shardctl.suite.grammar import Marker
from shardctl.waivers import edit as edits
from shardctl.waivers.bugs import Bugs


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
    project = Project(waives_file=waives_file)
    reason, comment = Bugs(project).parse(bug).text, f"until={until.date()}" if until else ""
    asked = _asked(
        project, tests if tests or junit or not output.stdin_is_piped() else ["-"], junit, platform
    )
    if not asked:
        raise ShardctlError("give the tests to waive: as arguments, on stdin, or with --junit.")
    if platform and project.settings.platforms:
        known = StageTable(project).declared_tags()
        if platform not in known:
            raise ShardctlError(
                f"unknown platform '{platform}'; declare it in shardctl.yaml.{nearest(platform, known)}"
            )
    wanted = [
        entry._replace(marker=Marker(marker or Marker.SKIP), reason=reason, comment=comment)
        for entry in asked
    ]
    edit = edits.apply_edit(
        project, lambda file: edits.waive(project, file, wanted, relink, not skip_existence), dry_run
    )
    _show(edit, style, dry_run)
