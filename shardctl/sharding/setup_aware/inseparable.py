"""The groups of tests that must stay in one shard, in one piece and in their order.

A *bond* is a name that ties together all the tests that have it. It comes from a marker, from a notebook,
or from a pattern of the `together` setting. A test with two bonds joins their groups into one.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from shardctl.sharding.notebooks import is_cell
from shardctl.suite.ids import containers, function_of, path_of
from shardctl.suite.tests import Test


def _regex_of(pattern: str) -> str:
    """A `*` stays within one part of a name, so `*::TestDb*` binds each such class on its own.

    fnmatch would let it cross a `::`, and would take brackets and `?` for wildcards too.
    """
    return re.escape(pattern.rstrip("/")).replace(r"\*", "[^:]*")


def _declared_scopes(tests: Sequence[Test], patterns: Sequence[str]) -> dict[str, str]:
    """For each function, the narrowest function, class, file or folder around it that fits a pattern."""
    declared = re.compile("|".join(map(_regex_of, patterns)))
    scopes = {}
    for function in {function_of(test.name) for test in tests}:
        for scope in containers(function):
            if declared.fullmatch(scope):
                scopes[function] = scope
                break
    return scopes


def _bonds(tests: Sequence[Test], patterns: Sequence[str]) -> dict[int, list[str]]:
    """The bonds of each test that has any."""
    bonds: dict[int, list[str]] = defaultdict(list)
    for index, test in enumerate(tests):
        if test.together:
            bonds[index] += test.together
        if is_cell(test.id):
            bonds[index].append(path_of(test.id))
    if patterns:
        scopes = _declared_scopes(tests, patterns)
        for index, test in enumerate(tests):
            scope = scopes.get(function_of(test.name))
            if scope is not None:
                bonds[index].append(scope)
    return bonds


def _connected(bonds: Mapping[int, Sequence[str]]) -> list[list[int]]:
    """Starts each group from one bond's tests, and follows their other bonds."""
    unfollowed: dict[str, list[int]] = defaultdict(list)
    for index, own_bonds in bonds.items():
        for bond in own_bonds:
            unfollowed[bond].append(index)
    groups = []
    while unfollowed:
        _, reached = unfollowed.popitem()
        group = set()
        while reached:
            index = reached.pop()
            if index not in group:
                group.add(index)
                for bond in bonds[index]:
                    reached += unfollowed.pop(bond, ())
        groups.append(sorted(group))
    return groups


def inseparable(tests: Sequence[Test], patterns: Sequence[str]) -> list[list[int]]:
    """Each group's indices into `tests`, in order. A test without a bond is in no group."""
    return sorted(_connected(_bonds(tests, patterns)))
