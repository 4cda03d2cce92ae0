"""Finds the shards that would show whether tests pass, once their waivers are gone."""

from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.stages.locate import Locator, bot_line
from shardctl.stages.table import StageTable
from shardctl.waivers.edit import Edit
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers


class VerifyingRun(NamedTuple):
    #: The /bot comment that runs those shards. If there is none, a note says why.
    bot_line: str | None
    notes: list[str]


def verifying_run(project: Project, edit: Edit) -> VerifyingRun:
    """For the tests of the waivers that an edit removed."""
    remaining = Waivers(project, WaivesFile(edit.text).waivers)  # a dry run has not written them
    try:
        locator = Locator(StageTable(project, waivers=remaining))
        places = locator.of_waivers(edit.removed)
    except ShardctlError as error:  # the edit itself stands
        return VerifyingRun(bot_line=None, notes=[f"cannot tell which stages run these tests: {error}"])
    line = bot_line(place for place in places if not place.skipped)
    notes = list(locator.notes)
    if not line:
        notes.append("no stage runs these tests now.")
    return VerifyingRun(line, notes)
