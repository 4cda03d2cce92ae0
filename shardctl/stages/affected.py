"""Names the shards that a branch's changes call for."""

from shardctl.stages.locate import Locator, Whereabouts
from shardctl.stages.table import StageTable
from shardctl.waivers.branches.compare import own_changes
from shardctl.waivers.branches.repository import open_repository


def affected_shards(table: StageTable, base: str) -> Whereabouts:
    """Where the tests run whose waivers the work tree has changed since it forked from `base`."""
    with open_repository(table.project) as repository:
        changes = own_changes(table.project, repository, base)
    locator = Locator(table)
    places = locator.of_waivers([change.entry for change in changes])
    notes = []
    if not changes:
        notes.append("no waiver has changed.")
    elif not places:
        notes.append("no stage runs the tests whose waivers changed.")
    return Whereabouts(places, notes + locator.notes)
