"""Reads the markers that bind tests together or name their resource, and orders a run by them."""

from typing import Any

import pytest

from shardctl import masking
from shardctl.plugin import RESOURCE, TOGETHER
from shardctl.plugin.labels import label
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.suite.tests import Test

BINDING = ("xdist_group", TOGETHER)


def marked_key(item: pytest.Item) -> Any:
    marker = item.get_closest_marker(RESOURCE)
    if marker is None:
        return None
    key = (*marker.args, *sorted(marker.kwargs.items()))
    return key[0] if len(key) == 1 else key


def resource_of(item: pytest.Item) -> str | None:
    key = marked_key(item)
    return None if key is None else label(key)


def bonds_of(item: pytest.Item, name: str) -> tuple[str, ...]:
    bonds = []
    for node in item.listchain():
        for marker in node.own_markers:
            if marker.name in BINDING:
                # Without a name, the marker binds the class or file that bears it.
                unnamed = "default" if marker.name == "xdist_group" else node.nodeid.partition("[")[0] or name
                bonds.append(
                    f"{marker.name}:{marker.args[0] if marker.args else marker.kwargs.get('name', unnamed)}"
                )
    return tuple(map(masking.in_force.hide, bonds))


def group_by_resource(session: pytest.Session) -> None:
    shard = session.config.pluginmanager.get_plugin("shardctl-shard")
    if shard and shard.keeps_order:
        return
    items = session.items
    names = [shard.name(item, shard.id_of(item)) if shard else item.nodeid for item in items]
    tests = [Test(name, name, together=bonds_of(item, name)) for item, name in zip(items, names, strict=True)]
    keys = [resource_of(item) or "" for item in items]
    for unit in inseparable(tests, shard.together if shard else ()):
        key = max(keys[index] for index in unit)
        for index in unit:
            keys[index] = key
    items[:] = [items[index] for index in sorted(range(len(items)), key=keys.__getitem__)]
