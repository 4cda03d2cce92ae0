"""The setup_aware algorithm: what must stay together, where it goes, and in which order it runs."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from shardctl.ids import containers, function_of, path_of
from shardctl.sharding.costs import Costs, Needs
from shardctl.sharding.notebooks import is_cell
from shardctl.sharding.packing import pack
from shardctl.sharding.suite import Test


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


def _inseparable(tests: Sequence[Test], patterns: Sequence[str]) -> list[list[int]]:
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


def _rivals(costs: Costs) -> list[tuple[Needs, ...]]:
    """For each test, the instances that it needs of fixtures that have several: wide, module and narrow."""
    instances = Counter(setup[:2] for setup in costs.setups)
    switching = [number for number, setup in enumerate(costs.setups) if instances[setup[:2]] > 1]
    # The dearest comes first in the sort key, and so changes least often.
    switching.sort(key=lambda number: (-costs.setup_seconds[number], costs.setups[number].fixture))
    rank = {number: at for at, number in enumerate(switching)}
    levels = [_level(setup.node) for setup in costs.setups]

    @cache
    def by_level(needs: Needs) -> tuple[Needs, ...]:
        found: list[Needs] = [(), (), ()]
        for number in sorted(needs, key=rank.__getitem__):
            found[levels[number]] += (number,)
        return tuple(found)

    return [by_level(tuple(filter(rank.__contains__, needs))) for needs in costs.needs]


def _orders(costs: Costs) -> list[Callable[[int], tuple[object, ...]]]:
    """Sort keys to choose from. Each keeps files, classes and instances of a fixture together."""
    rivals, tests = _rivals(costs), costs.tests
    first_of_class: dict[str, int] = {}
    paths, places = [], []
    for index, test in enumerate(tests):
        path, _, rest = test.id.partition("::")
        owner = rest.partition("[")[0].rpartition("::")[0]
        paths.append(path)
        places.append(first_of_class.setdefault(f"{path}::{owner}", index) if owner else index)

    def wide_first(index: int) -> tuple[object, ...]:
        wide, module, narrow = rivals[index]
        return (tests[index].resource or "", wide, paths[index], module, places[index], narrow, index)

    def file_first(index: int) -> tuple[object, ...]:
        wide, module, narrow = rivals[index]
        return (tests[index].resource or "", paths[index], module, places[index], narrow, wide, index)

    return [wide_first, file_first] if any(wide for wide, _, _ in rivals) else [file_first]


def _level(node: str) -> int:
    return 2 if "::" in node else 1 if node.endswith(".py") else 0


def setup_aware(splits: int, costs: Costs, together: Sequence[str] = ()) -> list[list[int]]:
    """Each shard's tests, in the order to run them."""
    bound = _inseparable(costs.tests, together)
    taken = {index for unit in bound for index in unit}
    loose = [index for index in range(len(costs.tests)) if index not in taken]
    # Whole microseconds, so that every machine and Python version gets the same result.
    own = [round(seconds * 1e6) for seconds in costs.seconds]
    work = [own[index] for index in loose] + [sum(own[index] for index in unit) for unit in bound]
    needs = [costs.needs[index] for index in loose]
    needs += [tuple(sorted({number for index in unit for number in costs.needs[index]})) for unit in bound]
    shards = pack(splits, work, needs, [round(seconds * 1e6) for seconds in costs.setup_seconds])

    keys = _orders(costs)
    groups = []
    for units in shards:
        tests = [loose[unit] for unit in units if unit < len(loose)]
        whole = [bound[unit - len(loose)] for unit in units if unit >= len(loose)]
        tests += [index for unit in whole for index in unit]
        orders = [_in_sequence(sorted(tests, key=key), whole) for key in keys]
        groups.append(min(orders, key=costs.time) if len(orders) > 1 else orders[0])
    return groups


def _in_sequence(order: list[int], units: list[list[int]]) -> list[int]:
    """Tests that cannot be parted may depend on each other, so they keep their collection order."""
    position = {index: at for at, index in enumerate(order)} if units else {}
    for unit in units:
        for at, index in zip(sorted(map(position.__getitem__, unit)), unit, strict=True):
            order[at] = index
    return order
