"""shardctl unwaive"""

import click

from shardctl.cli import options, output
from shardctl.cli.edits import _asked, _show
from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.stages.locate import Locator, bot_line
from shardctl.stages.table import StageTable
from shardctl.suite.grammar import Marker
from shardctl.waivers import edit as edits
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers


def _verifying_comment(project: Project, edit: edits.Edit) -> str | None:

    waivers = Waivers(project, WaivesFile(edit.text).waivers)
    try:
        locator = Locator(StageTable(project, waivers=waivers))
        places = locator.of_waivers(edit.removed)
    except ShardctlError as error:  # the edit itself stands
        edit.notes.append(f"cannot tell which stages run these tests: {error}")
        return None
    line = bot_line(place for place in places if not (place.waiver and place.waiver.marker is Marker.SKIP))
    edit.notes.extend([*locator.notes, *([] if line else ["no stage runs these tests now."])])
    return line


@click.command()
@options.edit_inputs
@click.option("--all", "every", is_flag=True, help="Remove all of the bug's waivers, and leave stdin alone.")
@click.option("--any-bug", is_flag=True, help="Remove the tests' waivers whichever bug holds them.")
def unwaive(
    bug: str,
    tests: tuple[str, ...],
    platform: str | None,
    junit: tuple[str, ...],
    waives_file: str | None,
    dry_run: bool,
    style: str,
    every: bool,
    any_bug: bool,
) -> None:
    """Remove BUG's waivers of these tests, or all of them.

    Without TESTID it reads ids from a pipe or a file on stdin, and otherwise means --all. Where stages are
    declared, it ends with the /bot comment that runs the tests.

    \b
    Example:
      shardctl unwaive 4100001 --all
    """
    project = Project(waives_file=waives_file)
    if every and (tests or junit):
        raise ShardctlError("give tests or --all, not both.")
    if not (tests or junit or every) and output.stdin_is_data():
        tests = ("-",)
    parsed = Bugs(project).parse(bug)
    asked = _asked(project, tests, junit, platform, " To remove all of the bug's waivers, pass --all.")
    edit = edits.apply_edit(
        project, lambda file: edits.unwaive(project, file, parsed, asked, platform, any_bug), dry_run
    )
    _show(edit, style, dry_run, _verifying_comment(project, edit) if project.settings.stages else None)
