"""Orders a run so that tests which need the same resource follow each other, unless its order is settled."""

from collections.abc import Sequence

import pytest

from shardctl.plugin.hook_order import HookOrder
from shardctl.plugin.markers import bonds_of, resource_of
from shardctl.plugin.selection.order_of_hooks import order_of_hooks
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.sharding.pooled_order import pooled_order
from shardctl.suite.tests import Test


def group_by_resource(session: pytest.Session) -> None:
    config, items = session.config, session.items
    selector: ShardSelector | None = config.pluginmanager.get_plugin(ShardSelector.NAME)
    if selector is None:
        with HookOrder.of(config).kept(items):
            _sort(items, [item.nodeid for item in items], together=())
    elif not selector.keeps_order:
        project = selector.project
        with order_of_hooks(config, project, items, map(selector.id_of, items)).kept(items):
            _sort(items, [selector.name_of(item) for item in items], project.settings.together)


def _sort(items: list[pytest.Item], names: Sequence[str], together: Sequence[str]) -> None:
    tests = [
        Test(name, name, together=bonds_of(item, name), resource=resource_of(item))
        for item, name in zip(items, names, strict=True)
    ]
    items[:] = [items[index] for index in pooled_order(tests, together)]
