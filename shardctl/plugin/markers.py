"""Reads the markers that name a test's resource, or bind tests together."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Set

import pytest

from shardctl import masking
from shardctl.plugin.labels import label
from shardctl.suite.ids import path_of
from shardctl.suite.marker_names import DEPENDENCY_BOND, RESOURCE, TOGETHER

_XDIST_GROUP = "xdist_group"
#: pytest-dependency skips a test unless those that it depends on have passed in the same process.
_DEPENDENCY = "dependency"
BINDING = frozenset({_XDIST_GROUP, TOGETHER, _DEPENDENCY})


def _has_any(markers: Iterable[pytest.Mark], names: Set[str]) -> bool:
    return any(marker.name in names for marker in markers)


def marked_items(items: Iterable[pytest.Item], names: Set[str]) -> Iterator[pytest.Item]:
    """Those that bear or inherit one of these markers. Each class or file is looked at only once."""
    inherits: dict[int, bool] = {}
    for item in items:
        parent = item.parent
        if id(parent) not in inherits:
            inherits[id(parent)] = parent is not None and _has_any(parent.iter_markers(), names)
        if inherits[id(parent)] or (item.own_markers and _has_any(item.own_markers, names)):
            yield item


def marked_key(item: pytest.Item) -> Hashable:
    """The key that the test's marker gives the pool. None without a marker."""
    marker = item.get_closest_marker(RESOURCE)
    if marker is None:
        return None
    parts: tuple[Hashable, ...] = (*marker.args, *sorted(marker.kwargs.items()))
    if len(parts) == 1:
        return parts[0]
    return parts


def resource_of(item: pytest.Item) -> str | None:
    key = marked_key(item)
    if key is None:
        return None
    return label(key)


def _group_name(marker: pytest.Mark, bearer: str) -> object:
    if marker.args:
        return marker.args[0]
    if marker.name == _XDIST_GROUP:
        return marker.kwargs.get("name", "default")
    return marker.kwargs.get("name", bearer)


def _dependency_names(item: pytest.Item, marker: pytest.Mark) -> list[str]:
    """The names that others may know the test by, and those of the tests that it depends on.

    A name holds within a scope, so the id of that class or file is put before it.
    """
    parent = item.parent.nodeid if item.parent else ""
    prefixes = {"class": f"{parent}::", "module": f"{path_of(item.nodeid)}::", "package": "", "session": ""}
    names = {item.nodeid}
    if own_name := marker.kwargs.get("name"):
        names = {f"{prefixes['module']}{own_name}", f"{prefixes['class']}{own_name}", str(own_name)}
    prefix = prefixes.get(marker.kwargs.get("scope", "module"), "")
    names.update(f"{prefix}{needed}" for needed in marker.kwargs.get("depends") or ())
    return sorted(names)


def bonds_of(item: pytest.Item, name: str) -> tuple[str, ...]:
    """The groups that the test called `name` cannot be parted from.

    A `shardctl_together` that names no group binds the tests of the function, class or file that bears it.
    """
    bonds = []
    for node in item.listchain():
        for marker in node.own_markers:
            if marker.name in (_XDIST_GROUP, TOGETHER):
                bearer = node.nodeid.partition("[")[0] or name
                bonds.append(f"{marker.name}:{_group_name(marker, bearer)}")
    dependency = item.get_closest_marker(_DEPENDENCY)
    if dependency and "pytest_dependency" in sys.modules:
        bonds += [f"{DEPENDENCY_BOND}{one}" for one in _dependency_names(item, dependency)]
    return tuple(map(masking.in_force.hide, bonds))
