"""The order in which setup_aware runs tests. Each shard keeps to one order of the whole suite."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

from shardctl.ids import path_of
from shardctl.sharding.costs import Costs, Needs, Payments, micro

_WIDE, _MODULE, _CLASS = range(3)


def _level(node: str) -> int:
    return _CLASS if "::" in node else _MODULE if node.endswith(".py") else _WIDE


def _rivals(costs: Costs) -> list[tuple[Needs, ...]]:
    """For each test and level, the instances that it needs of fixtures that have several."""
    instances = Counter(setup[:2] for setup in costs.setups)
    switching = [number for number, setup in enumerate(costs.setups) if instances[setup[:2]] > 1]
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


def _candidates(costs: Costs, rivals: list[tuple[Needs, ...]]) -> Iterator[list[int]]:
    """Orders that keep files, classes and instances together. They differ in where wide fixtures switch."""
    first: dict[str, int] = {}
    files = list(map(path_of, costs.owners))
    classes = [first.setdefault(owner, i) if "::" in owner else i for i, owner in enumerate(costs.owners)]
    resources = [test.resource or "" for test in costs.tests]
    layouts: list[list[Sequence[object]]] = [[files, classes]]
    if rivals:
        wide, module, narrow = zip(*rivals, strict=True)
        layouts = [[wide, files, module, classes, narrow]]
        levels = {_level(setup.node) for setup in costs.setups} if any(wide) else set()
        layouts += [[files, module, wide, classes, narrow]] * (max(levels, default=_WIDE) > _WIDE)
        layouts += [[files, module, classes, narrow, wide]] * (_CLASS in levels)
    for columns in layouts:
        order = list(range(len(files)))
        for column in reversed([resources, *columns]):  # stable sorts, so the last one leads
            if any(column):
                order.sort(key=column.__getitem__)  # type: ignore[arg-type]
        yield order


def _in_sequence(order: list[int], units: list[list[int]]) -> list[int]:
    """Tests that cannot be parted may depend on each other, so they keep their collection order."""
    position = dict(zip(order, count())) if units else {}
    for unit in units:
        for at, index in zip(sorted(map(position.__getitem__, unit)), unit, strict=True):
            order[at] = index
    return order


def cheapest_order(costs: Costs, inseparable: list[list[int]]) -> tuple[list[int], Payments]:
    """All tests in order, and the set-ups that this order pays for. No part of it pays for others."""
    rivals = _rivals(costs)
    orders = [_in_sequence(order, inseparable) for order in _candidates(costs, rivals)]
    if not (rivals or inseparable or any(test.resource for test in costs.tests)):  # nothing is paid twice
        return orders[0], Payments(
            [costs.needs[index] for index in orders[0]], list(map(micro, costs.setup_seconds))
        )
    return min(((order, costs.payments(order)) for order in orders), key=lambda pair: sum(pair[1].prices))
