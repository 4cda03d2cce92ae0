"""In the child of an ISOLATION test: picks that test, which the parent has found to be its shard's."""

import pytest

from shardctl.errors import ShardctlError
from shardctl.plugin.internals import RunSplit
from shardctl.plugin.isolation.messages import Errand
from shardctl.plugin.selection.chooser import Chooser, Chosen, keep_only
from shardctl.plugin.selection.inventory import Inventory, Items


class ErrandChooser(Chooser):
    def __init__(self, inventory: Inventory, errand: Errand) -> None:
        self._inventory = inventory
        self._errand = errand

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return name in self._errand.files

    def choose(self, items: Items, run_split: RunSplit) -> Chosen:
        errand = self._errand
        item = next((item for item in items if self._inventory.id_now(item) == errand.test), None)
        if item is None:
            raise ShardctlError(f"{errand.test} is not collected in a process of its own.")
        keep_only(self._inventory.config, items, [item])
        entries = {}
        if errand.entry:
            entries[id(item)] = errand.entry
        return Chosen(suite_digest="", entries=entries)
