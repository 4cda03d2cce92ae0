"""The groups of tests that must stay in one shard, in one piece and in their order."""

import re
from collections.abc import Iterator, Sequence

from shardctl.sharding.notebooks import is_cell
from shardctl.suite.ids import containers, function_of, path_of
from shardctl.suite.tests import Test


def _bonds(tests: Sequence[Test], patterns: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each test that is part of an inseparable group, with that group's name."""
    # A `*` stays within one part of a name, so `*::TestDb*` binds each such class on its own.
    declared = re.compile("|".join(re.escape(p.rstrip("/")).replace(r"\*", "[^:]*") for p in patterns))
    scopes: dict[str, list[str]] = {}
    for index, test in enumerate(tests):
        for group in test.together:
            yield index, group
        if is_cell(test.id):
            yield index, path_of(test.id)
        if patterns:
            function = function_of(test.name)
            if function not in scopes:
                scopes[function] = list(filter(declared.fullmatch, containers(function)))[:1]
            yield from ((index, scope) for scope in scopes[function])


def inseparable(tests: Sequence[Test], patterns: Sequence[str]) -> list[list[int]]:
    """Groups that share a test become one."""
    unit_of: dict[int | str, list[int | str]] = {}
    for index, group in _bonds(tests, patterns):
        small, large = sorted(
            (unit_of.setdefault(index, [index]), unit_of.setdefault(group, [group])), key=len
        )
        if small is not large:
            large += small
            unit_of.update(dict.fromkeys(small, large))
    units = {id(unit): unit for unit in unit_of.values()}.values()
    return sorted(sorted(member for member in unit if isinstance(member, int)) for unit in units)
