"""The setup_aware algorithm: one order for the whole suite, then a share of it for each shard.

1. `costs` knows each test's own time, and the shared set-ups that it needs. `terms` explains the words.
2. `inseparable` finds the groups of tests that must stay together.
3. `ordering` puts all tests into the order that repeats set-ups least.
4. `sharing` cuts that order into `units`, and has `packing` and `gathering` share them out among the shards.
5. Each shard runs its units in the order of the whole suite.

Under xdist each worker pays for its own set-ups, so the tests are shared out among all workers of all shards.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from shardctl.sharding.setup_aware.costs import Costs
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.sharding.setup_aware.ordering import Order, cheapest_order
from shardctl.sharding.setup_aware.sharing import share_out, single_units
from shardctl.sharding.setup_aware.units import Shares


class Shard(NamedTuple):
    #: In the order to run them.
    tests: list[int]
    #: The same tests, by the worker that should run them.
    lanes: list[list[int]]


def setup_aware(
    splits: int,
    costs: Costs,
    together: Sequence[str] = (),
    imposed: list[int] | None = None,
    workers: int = 1,
) -> list[Shard]:
    """
    together: the patterns of that setting.
    imposed: all tests in the order that hooks have given them, if they have.
    workers: how many processes each shard has.
    """
    groups = inseparable(costs.tests, together)
    if imposed is None:
        order = cheapest_order(costs, groups)
    else:
        order = Order(imposed, costs.payments(imposed))

    ids = [costs.tests[index].id for index in order.tests]
    singles = single_units([costs.seconds[index] for index in order.tests], order.payments)
    lanes = share_out(splits * workers, costs.imports.added_to(singles, ids), ids, _positions(groups, order))

    shards = []
    for own_lanes in _by_shard(lanes, splits):
        tests = [order.tests[position] for position in sorted(chain(*own_lanes))]
        shards.append(Shard(tests, [[order.tests[position] for position in lane] for lane in own_lanes]))
    return shards


def _positions(groups: Sequence[list[int]], order: Order) -> list[list[int]]:
    if not groups:
        return []
    position_of = {index: position for position, index in enumerate(order.tests)}
    return [sorted(position_of[index] for index in group) for group in groups]


def _by_shard(lanes: Shares, splits: int) -> list[Shares]:
    """Every worker imports all files of its shard, so lanes that are near in the order go together."""
    used = sorted(filter(None, lanes))
    if len(used) <= splits:
        return [used[shard : shard + 1] for shard in range(splits)]
    return [used[shard * len(used) // splits : (shard + 1) * len(used) // splits] for shard in range(splits)]
