"""Removes a bug's waivers, and says how to have CI run the tests that this sets free."""

from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.stages.locate import Locator, Place, bot_line
from shardctl.stages.table import StageTable
from shardctl.suite.grammar import Marker
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.edit import Edit, apply_edit
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers
from shardctl.waivers.removing import remove_waivers
from shardctl.waivers.subjects import GivenTests, read_subjects


class Unwaived(NamedTuple):
    edit: Edit
    #: The /bot comment that runs the tests, if any stage does.
    bot_line: str | None


def unwaive(project: Project, typed_bug: str, tests: GivenTests, *, any_bug: bool, dry_run: bool) -> Unwaived:
    """Remove the bug's waivers of these tests or, if none is given, all of them."""
    bug = Bugs(project).parse(typed_bug)
    subjects = read_subjects(project, tests, advice=" To remove all of the bug's waivers, pass --all.")

    def without_waivers(file: WaivesFile) -> Edit:
        return remove_waivers(project, file, bug, subjects, platform=tests.platform, any_bug=any_bug)

    edit = apply_edit(project, without_waivers, dry_run)
    if not project.settings.stages:
        return Unwaived(edit, bot_line=None)
    line, notes = _how_to_run(project, edit)
    return Unwaived(edit._replace(notes=edit.notes + notes), line)


def _how_to_run(project: Project, edit: Edit) -> tuple[str | None, list[str]]:
    """The /bot comment for the shards that run the removed waivers' tests, and notes on it."""
    remaining = Waivers(project, WaivesFile(edit.text).waivers)  # a dry run has not written them
    try:
        locator = Locator(StageTable(project, waivers=remaining))
        places = locator.of_waivers(edit.removed)
    except ShardctlError as error:  # the edit itself stands
        return None, [f"cannot tell which stages run these tests: {error}"]
    line = bot_line(place for place in places if not _is_skipped(place))
    notes = list(locator.notes)
    if not line:
        notes.append("no stage runs these tests now.")
    return line, notes


def _is_skipped(place: Place) -> bool:
    return place.waiver is not None and place.waiver.marker is Marker.SKIP
