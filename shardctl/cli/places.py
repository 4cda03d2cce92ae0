"""shardctl"""

from shardctl.cli import output
from shardctl.config.project import Project
from shardctl.stages.locate import Locator, Place, bot_line
from shardctl.stages.table import StageTable
from shardctl.suite.grammar import Marker
from shardctl.timespans import show_span
from shardctl.waivers.matching import waivers_of


def _table(assume_functions: bool, waives_file: str | None) -> StageTable:
    return StageTable(Project(waives_file=waives_file), assume_functions)


def _show(locator: "Locator", places: "list[Place]", style: str, bug: str | None = None) -> None:

    waivers, line = waivers_of(locator.table.project), bot_line(places)
    output.note(*dict.fromkeys(locator.notes))
    if style == "json":
        found = [
            place._asdict() | {"waiver": place.waiver and waivers.describe(place.waiver)} for place in places
        ]
        output.print_json(
            {"tests": found, "stages": list(dict.fromkeys(p.shard for p in places)), "bot": line}
        )
    elif line:
        rows = [
            [
                shard,
                "-" if seconds is None else show_span(seconds),
                test,
                f"{w.marker} ({waivers.bugs.label(w)})" if w else "",
            ]
            for test, _, shard, seconds, w in places
        ]
        if bug and any(place.waiver and place.waiver.marker is Marker.SKIP for place in places):
            output.note(
                f"the stages skip these tests until they are unwaived; `/bot run --bug {bug}` runs them now."
            )
        output.print_table(["stage", "duration", "test", "waiver"], rows)
        output.print_lines(["", line])
