"""Names the shards that run a test, or a bug's waived tests."""

from shardctl.stages.locate import Located, Locator
from shardctl.stages.table import StageTable


def which_shards(table: StageTable, test: str | None, bug: str | None) -> Located:
    """Give either `test`, which is an id, a prefix or a fragment, or `bug`."""
    locator = Locator(table)
    if bug:
        return Located(locator.of_bug(bug), locator.notes)
    return Located(locator.of_test(test or ""), locator.notes)
