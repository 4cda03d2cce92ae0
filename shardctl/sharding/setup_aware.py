"""The setup_aware algorithm: what must stay together, and where it goes."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from shardctl.ids import containers, function_of, path_of
from shardctl.sharding.costs import Costs, micro
from shardctl.sharding.notebooks import is_cell
from shardctl.sharding.ordering import cheapest_order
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


def setup_aware(splits: int, costs: Costs, together: Sequence[str] = ()) -> list[list[int]]:
    """Each shard's tests, in the order to run them."""
    bound = _inseparable(costs.tests, together)
    order, (needs, prices) = cheapest_order(costs, bound)
    # From here on, a test is its position in that order. A group's first test stands for it.
    work = [micro(costs.seconds[index]) for index in order]
    position = dict(zip(order, count())) if bound else {}
    followers = {position[first]: [position[index] for index in rest] for first, *rest in bound}
    for first, rest in followers.items():
        work[first] += sum(work[at] for at in rest)
        needs[first] = tuple(sorted(set(needs[first]).union(*(needs[at] for at in rest))))
    units = sorted(set(range(len(order))).difference(*followers.values()))
    shards = pack(splits, [work[at] for at in units], [needs[at] for at in units], prices)
    groups = []
    for shard in shards:
        own = [units[unit] for unit in shard]
        own += [at for first in followers.keys() & own for at in followers[first]]
        groups.append([order[at] for at in sorted(own)])
    return groups
