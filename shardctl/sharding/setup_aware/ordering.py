"""The order in which setup_aware runs tests. Each shard keeps to one order of the whole suite."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, count
from typing import Any

from shardctl.sharding.setup_aware.costs import Costs, Needs, Payments
from shardctl.suite.ids import path_of
from shardctl.suite.setups import POOL

_WIDE, _MODULE, _CLASS = range(3)


def _level(node: str) -> int:
    return _CLASS if "::" in node else _MODULE if node.endswith(".py") else _WIDE


def _rivals(costs: Costs) -> list[tuple[Needs, ...]]:
    """For each test and level, the instances that it needs of fixtures that have several."""
    instances = Counter(setup.slot for setup in costs.setups)
    switching = [number for number, setup in enumerate(costs.setups) if instances[setup.slot] > 1]
    if not switching:
        return []
    # The dearest comes first in the sort key, and so changes least often.
    switching.sort(key=lambda number: (-costs.setup_seconds[number], costs.setups[number].fixture))
    rank = dict(zip(switching, count()))

    @cache
    def by_level(needs: Needs) -> tuple[Needs, ...]:
        found: list[Needs] = [(), (), ()]
        for number in sorted(needs, key=rank.__getitem__):
            found[_level(costs.setups[number].node)] += (number,)
        return tuple(found)

    return [by_level(tuple(filter(rank.__contains__, needs))) for needs in costs.needs]


def _pooled(costs: Costs) -> list[int]:
    """Each test's pooled resource, or 0. It sorts first, so that no other test finds the GPU taken."""
    pooled = {number for number, setup in enumerate(costs.setups) if setup.fixture == POOL}
    return [1 + max(pooled.intersection(needs), default=-1) for needs in costs.needs] if pooled else []


def _by_instances(files: list[str], wide: Sequence[Needs]) -> list[int]:
    """Each test's file, ranked so that files which use the same wide instances follow each other."""
    used: dict[str, set[Needs]] = defaultdict(set)
    for file, instances in zip(files, wide, strict=True):
        used[file].add(instances)
    rank = dict(zip(sorted(used, key=lambda file: (sorted(used[file] - {()}), file)), count()))
    return list(map(rank.__getitem__, files))


def _layouts(costs: Costs, rivals: list[tuple[Needs, ...]]) -> Iterator[list[Sequence[Any]]]:
    """Columns to sort by. All keep files, classes and instances together, but switch wide ones elsewhere."""
    first: dict[str, int] = {}
    paths = list(map(path_of, costs.owners))
    classes = [first.setdefault(owner, i) if "::" in owner else i for i, owner in enumerate(costs.owners)]
    if not rivals:
        yield [paths, classes]
        return
    wide, module, narrow = zip(*rivals, strict=True)
    yield [wide, paths, module, classes, narrow]
    levels = {_level(setup.node) for setup in costs.setups if setup.node not in ("", ".")}
    if levels and any(wide):
        files = paths if _WIDE in levels else _by_instances(paths, wide)  # a package must stay in one piece
        yield [files, module, wide, classes, narrow]
        if _CLASS in levels:
            yield [files, module, classes, narrow, wide]


def _sorted_by(columns: list[Sequence[Any]], units: Mapping[int, list[int]]) -> list[int]:
    """`units` are whole groups, by the member whose place each takes."""
    members = set(chain.from_iterable(units.values())).difference(units)
    order = [index for index in range(len(columns[-1])) if index not in members]
    for column in reversed(columns):  # stable sorts, so the last one leads
        if any(column):
            order.sort(key=column.__getitem__)
    return [member for index in order for member in units.get(index, (index,))] if units else order


def cheapest_order(costs: Costs, inseparable: list[list[int]]) -> tuple[list[int], Payments]:
    """All tests in order, and the set-ups that this order pays for. No part of it pays for others."""
    rivals, pooled = _rivals(costs), _pooled(costs)

    def demands(index: int) -> tuple[list[int], int]:
        return pooled[index : index + 1], sum(costs.prices[number] for number in costs.needs[index])

    units = {max(unit, key=demands): unit for unit in inseparable}
    orders = [_sorted_by([pooled, *columns], units) for columns in _layouts(costs, rivals)]
    if not (rivals or units or pooled):  # nothing is paid twice
        needs = [costs.needs[index] for index in orders[0]]
        return orders[0], Payments(needs, costs.prices)
    return min(((order, costs.payments(order)) for order in orders), key=lambda pair: sum(pair[1].prices))
