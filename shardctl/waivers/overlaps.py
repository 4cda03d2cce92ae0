"""Waivers that another one in the same file repeats, contradicts or makes needless."""

from collections.abc import Iterator
from typing import NamedTuple

from shardctl.suite.grammar import Entry
from shardctl.waivers.matching import Waivers


class Overlap(NamedTuple):
    #: The waiver that is one too many, and the one that would stay.
    extra: Entry
    kept: Entry


def repeats(waivers: Waivers) -> Iterator[Overlap]:
    """Each later waiver for one test and platform, with the first. They may or may not agree."""
    for rivals in waivers.by_name.values():
        if len(rivals) == 1:
            continue
        first_on: dict[str | None, Entry] = {}
        for waiver in sorted(rivals, key=lambda rival: rival.line):
            if waiver.platform in first_on:
                yield Overlap(extra=waiver, kept=first_on[waiver.platform])
            else:
                first_on[waiver.platform] = waiver


def redundancies(waivers: Waivers) -> Iterator[Overlap]:
    """Each waiver that a wider one makes needless, with that one."""
    for name, rivals in waivers.by_name.items():
        if len(waivers.covering(name)) == 1:  # as for nearly all, nothing else covers it
            continue
        for waiver in rivals:
            if wider := waivers.made_needless_by(waiver):
                yield Overlap(extra=waiver, kept=wider)
