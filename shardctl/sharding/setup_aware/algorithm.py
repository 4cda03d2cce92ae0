"""The setup_aware algorithm: one order for the whole suite, then a share of it for each shard.

1. `costs` knows each test's own time, and the shared set-ups that it needs. `terms` explains the words.
2. `inseparable` finds the groups of tests that must stay together.
3. `ordering` puts all tests into the order that repeats set-ups least.
4. That order is cut into `units`, and `packing` shares them out among the shards.
5. Each shard runs its units in the order of the whole suite.
"""

from collections.abc import Sequence

from shardctl.sharding.setup_aware.costs import Costs
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.sharding.setup_aware.ordering import Order, cheapest_order
from shardctl.sharding.setup_aware.packing import pack
from shardctl.sharding.setup_aware.terms import microseconds
from shardctl.sharding.setup_aware.units import Shares, Units

# About what pytest takes to report a skip. At zero, thousands of waived tests would land in one shard.
_SKIP_MICROSECONDS = 400


def setup_aware(
    splits: int, costs: Costs, together: Sequence[str] = (), imposed: list[int] | None = None
) -> list[list[int]]:
    """Each shard's tests, in the order to run them.

    together: the patterns of that setting.
    imposed: all tests in the order that hooks have given them, if they have.
    """
    groups = inseparable(costs.tests, together)
    if imposed is None:
        order = cheapest_order(costs, groups)
    else:
        order = Order(imposed, costs.payments(imposed))
    work = [microseconds(costs.seconds[index]) or _SKIP_MICROSECONDS for index in order.tests]
    # One unit for each position in the order.
    singles = Units(work, order.payments.needs, order.payments.prices)
    if groups:
        leader_of = {index: group[0] for group in groups for index in group}
        bundles: dict[int, list[int]] = {}
        for position, index in enumerate(order.tests):
            bundles.setdefault(leader_of.get(index, index), []).append(position)
        shares = _pack_stretches(splits, singles, list(bundles.values()))
    else:
        shares = pack(splits, singles)
    return [[order.tests[position] for position in sorted(share)] for share in shares]


def _pack_stretches(splits: int, singles: Units, stretches: Sequence[Sequence[int]]) -> Shares:
    """Packs the positions such that each stretch stays in one shard."""
    joined = Units(
        work=[singles.work_of(stretch) for stretch in stretches],
        needs=[tuple(sorted(singles.needs_of(stretch))) for stretch in stretches],
        prices=singles.prices,
    )
    shares = []
    for units in pack(splits, joined):
        shares.append([position for unit in units for position in stretches[unit]])
    return shares
