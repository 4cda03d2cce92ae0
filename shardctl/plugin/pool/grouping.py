"""Orders a run so that tests which need the same resource follow each other."""

from collections.abc import Sequence

import pytest

from shardctl.plugin.markers import bonds_of, resource_of
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.suite.tests import Test


def group_by_resource(session: pytest.Session) -> None:
    items = session.items
    selector: ShardSelector | None = session.config.pluginmanager.get_plugin(ShardSelector.NAME)
    if selector is None:
        _sort(items, [item.nodeid for item in items], together=())
    elif not selector.keeps_order:
        _sort(items, [selector.name_of(item) for item in items], selector.project.settings.together)


def _sort(items: list[pytest.Item], names: Sequence[str], together: Sequence[str]) -> None:
    """Tests without a resource go first. Tests that cannot be parted all count as needing the same one."""
    tests = [Test(name, name, together=bonds_of(item, name)) for item, name in zip(items, names, strict=True)]
    resources = {id(item): resource_of(item) or "" for item in items}
    for indexes in inseparable(tests, together):
        members = [id(items[index]) for index in indexes]
        shared = max(resources[member] for member in members)
        resources.update(dict.fromkeys(members, shared))
    items.sort(key=lambda item: resources[id(item)])
