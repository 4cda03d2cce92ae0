"""Prints where tests run, for `which` and `stages affected`."""

from typing import Any

from shardctl.cli import output
from shardctl.stages.locate import Place, Whereabouts, bot_line
from shardctl.suite.mapped_entries import as_listed
from shardctl.timespans import show_span
from shardctl.waivers.matching import Waivers


def print_places(located: Whereabouts, waivers: Waivers, style: str) -> None:
    output.note(*dict.fromkeys(located.notes))
    comment = bot_line(located.places)
    if style == "json":
        tests = [_as_json(place, waivers) for place in located.places]
        output.print_json({"tests": tests, "stages": located.shards, "bot": comment})
    elif comment:
        rows = [_row(place, waivers) for place in located.places]
        output.print_table(["stage", "duration", "test", "waiver"], rows)
        output.print_lines(["", comment])


def _as_json(place: Place, waivers: Waivers) -> dict[str, Any]:
    fields = place._asdict()
    if place.waiver:
        fields["waiver"] = waivers.describe(place.waiver)
    return fields


def _row(place: Place, waivers: Waivers) -> list[str]:
    duration = "-"
    if place.seconds is not None:
        duration = show_span(place.seconds)
    waiver = ""
    if place.waiver:
        waiver = f"{place.waiver.marker} ({waivers.bugs.label(place.waiver)})"
    test = place.test
    if place.inner:
        test = f"{place.inner} in {as_listed(waivers.project, place.test)}"
    return [place.shard, duration, test, waiver]
