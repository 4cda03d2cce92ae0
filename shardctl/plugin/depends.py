"""Binds a test to those that its pytest-depends marker names.

That plugin skips a test unless they have passed in the same process. They need no marker of their own, so
these bonds follow from the whole collection. The rules are those of `pytest_depends/util.py`.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence

import pytest

from shardctl import masking
from shardctl.plugin.markers import marked_items
from shardctl.suite.marker_names import DEPENDENCY_BOND

_MARKER = "depends"


def depends_bonds(items: Sequence[pytest.Item]) -> dict[int, list[str]]:
    """By `id(item)`, a bond for each name that the test depends on, or by which another depends on it."""
    if "pytest_depends" not in sys.modules:
        return {}
    dependents = list(marked_items(items, {_MARKER}))
    if not dependents:
        return {}

    bearers = _by_name(items)
    needed_by: dict[str, list[pytest.Item]] = defaultdict(list)
    for item in dependents:
        for name in _keyword(item, "on"):
            if name not in bearers:
                name = _absolute(name, item.nodeid)
            if name in bearers:
                needed_by[name].append(item)

    bonds: dict[int, list[str]] = defaultdict(list)
    for name in sorted(needed_by):
        bond = masking.in_force.hide(f"{DEPENDENCY_BOND}{name}")
        for item in (*bearers[name], *needed_by[name]):
            bonds[id(item)].append(bond)
    return bonds


def _by_name(items: Sequence[pytest.Item]) -> dict[str, list[pytest.Item]]:
    bearers = defaultdict(list)
    for item in items:
        for name in _names(item):
            bearers[name].append(item)
    return bearers


def _keyword(item: pytest.Item, keyword: str) -> list[str]:
    """Its values in all of the test's markers. Each gives one name, or several."""
    values = []
    for marker in item.iter_markers(_MARKER):
        value = marker.kwargs.get(keyword, ())
        if isinstance(value, str):
            values.append(value)
        else:
            values += value
    return values


def _names(item: pytest.Item) -> set[str]:
    """A test answers to its id, to those of its function, classes and file, and to its markers' names."""
    names = {item.nodeid, *_keyword(item, "name")}
    scope = re.sub(r"\[.+\]$", "", item.nodeid)
    while scope:
        names.add(scope)
        scope = scope.rpartition("::")[0]
    return names


def _absolute(name: str, dependent: str) -> str:
    """`test_a` counts from the dependent's class or file, and `TestA::test_a` from its file."""
    first, separator, _ = name.partition("::")
    if not separator:
        return f"{dependent.rsplit('::', 1)[0]}::{name}"
    if "." not in first:
        return f"{dependent.partition('::')[0]}::{name}"
    return name
