"""Finds the waivers that also apply inside a mapped entry, where no result shows their tests."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.results.ledger import Ledger
from shardctl.stages.held_tests import names_by_stage
from shardctl.stages.table import StageTable
from shardctl.suite.entries import MappedEntries, as_listed, inner_name
from shardctl.suite.grammar import Entry


class _Place(NamedTuple):
    """A stage or a session."""

    entries: MappedEntries
    #: All that it may have.
    tags: Collection[str]


def waived_inside(project: Project, ledger: Ledger, waivers: Collection[Entry]) -> dict[Entry, str]:
    """Each with the reason why its own entry's passes do not show that it can go."""
    mapped = [waiver for waiver in waivers if inner_name(project, waiver.test)]
    if not mapped:
        return {}
    try:
        places = list(_places(project, ledger))
    except ShardctlError as error:
        return dict.fromkeys(mapped, f"it may apply inside an entry: {str(error).splitlines()[0]}")
    reasons = {}
    for waiver in mapped:
        for entries, tags in places:
            if waiver.applies_on(tags) and (around := entries.around(waiver.test)):
                entry = as_listed(project, around[0])
                reasons[waiver] = f"it also applies inside {entry}, whose result does not show its tests"
                break
    return reasons


def _places(project: Project, ledger: Ledger) -> Iterator[_Place]:
    for session in ledger.sessions:
        names = [session.name_of(test, project.base) for test in session.collected.tests]
        yield _Place(MappedEntries(project, names), session.tags)
    table = StageTable(project)
    machine_tags = table.names.unclaimed_tags()
    names_in = names_by_stage(table)
    for stage in table.stages:
        tags = {*machine_tags, *stage.platforms, stage.name, *stage.shards}
        yield _Place(MappedEntries(project, names_in[stage.name]), tags)
