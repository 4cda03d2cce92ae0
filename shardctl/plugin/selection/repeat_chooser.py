"""Lets a shard be started again after the durations have changed.

pytest-split then picks other tests than were predicted. But the record of the shard's earlier attempt still
lists the right ones, and the prediction's digest proves that they are.
"""

from pathlib import Path

from shardctl.digests import Expectation, digest
from shardctl.plugin.internals import PytestOptions, RunSplit
from shardctl.plugin.selection.chooser import Chosen, SplitChooser
from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.results.load import recorded_shards

_NOTE = "the durations have changed, so this shard ran the tests of its earlier attempt"


class RepeatChooser(SplitChooser):
    def __init__(self, inventory: Inventory, expected: Expectation, records: Path, stage: str | None) -> None:
        super().__init__(inventory)
        self._expected = expected
        self._records = records
        self._stage = stage
        self._group = PytestOptions(inventory.config).group

    def choose(self, items: Items, run_split: RunSplit) -> Chosen:
        suite = list(items)
        chosen = super().choose(items, run_split)
        is_same_suite = chosen.suite_digest == self._expected.suite
        if not is_same_suite or self._digest(items) == self._expected.shard:
            return chosen
        earlier = self._tests_of_earlier_attempt()
        if not earlier:
            return chosen
        items[:] = [item for item in suite if self._inventory.id_now(item) in earlier]
        return chosen._replace(notes=[_NOTE])

    def _tests_of_earlier_attempt(self) -> set[str] | None:
        for tests in recorded_shards(self._records, self._stage, self._group):
            if digest(tests) == self._expected.shard:
                return tests
        return None
