"""Holds the place of a listed or planned test whose waived file cannot be imported. So no shard changes."""

from collections.abc import Mapping

import pytest

from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.suite.ids import containers, own_name, path_of


class _StandIn(pytest.Item):
    """It is skipped by its file's waiver, as the real test would be."""

    def runtest(self) -> None:
        pytest.fail("its file cannot be imported", pytrace=False)

    def __repr__(self) -> str:
        return f"<Function {self.name}>"  # what shardctl assumes of a listed test; pytest-split sorts by it


def stand_ins(inventory: Inventory, ids_by_name: Mapping[str, str]) -> Items:
    """For those of these tests that lie in such a file."""
    items: Items = []
    for name, test_id in ids_by_name.items():
        for container in containers(name):
            if waived := inventory.waived_files.get(container):
                path = inventory.base / path_of(name)
                items.append(
                    _StandIn.from_parent(waived.collector, name=own_name(test_id), nodeid=test_id, path=path)
                )
    return items
