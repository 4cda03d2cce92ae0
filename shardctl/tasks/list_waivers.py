"""Picks waivers by bug and by platform."""

from collections.abc import Sequence

from shardctl.suite.grammar import Entry
from shardctl.waivers.matching import Waivers
from shardctl.waivers.platforms import with_stage_tags


def list_waivers(waivers: Waivers, typed_bug: str | None, platforms: Sequence[str]) -> list[Entry]:
    """In the file's order. A bug keeps only its own waivers, and platforms only those that apply there."""
    chosen = waivers.entries
    if typed_bug:
        chosen = waivers.bugs.held_by(waivers.bugs.parse(typed_bug), chosen)
    if platforms:
        tags = with_stage_tags(waivers.project, platforms)
        chosen = [waiver for waiver in chosen if waiver.applies_on(tags)]
    return chosen
