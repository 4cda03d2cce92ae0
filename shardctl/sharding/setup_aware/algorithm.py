"""The setup_aware algorithm: one order for the whole suite, then a share of it for each shard.

1. `costs` knows each test's own time, and the shared set-ups that it needs. `terms` explains the words.
2. `inseparable` finds the groups of tests that must stay together.
3. `ordering` puts all tests into the order that repeats set-ups least.
4. That order is cut into `units`, and `packing` shares them out among the shards.
5. Each shard runs its units in the order of the whole suite.
"""

from collections.abc import Sequence
from itertools import pairwise

from shardctl.sharding.setup_aware.costs import Costs
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.sharding.setup_aware.ordering import cheapest_order
from shardctl.sharding.setup_aware.packing import pack
from shardctl.sharding.setup_aware.terms import microseconds
from shardctl.sharding.setup_aware.units import Shares, Units

# About what pytest takes to report a skip. At zero, thousands of waived tests would land in one shard.
_SKIP_MICROSECONDS = 400


def setup_aware(splits: int, costs: Costs, together: Sequence[str] = ()) -> list[list[int]]:
    """Each shard's tests, in the order to run them. `together` holds the patterns of that setting."""
    groups = inseparable(costs.tests, together)
    order = cheapest_order(costs, groups)
    work = [microseconds(costs.seconds[index]) or _SKIP_MICROSECONDS for index in order.tests]
    # One unit for each position in the order.
    singles = Units(work, order.payments.needs, order.payments.prices)
    # A group is a stretch of the order, in which the other tests follow its first.
    followers = {index for group in groups for index in group[1:]}
    if followers:
        starts = [position for position, index in enumerate(order.tests) if index not in followers]
        shares = _pack_stretches(splits, singles, starts)
    else:
        shares = pack(splits, singles)
    return [[order.tests[position] for position in sorted(share)] for share in shares]


def _pack_stretches(splits: int, singles: Units, starts: Sequence[int]) -> Shares:
    """Packs the positions such that each stretch, from one start to the next, stays in one shard."""
    stretches = [range(start, end) for start, end in pairwise([*starts, len(singles.work)])]
    joined = Units(
        work=[singles.work_of(stretch) for stretch in stretches],
        needs=[tuple(sorted(singles.needs_of(stretch))) for stretch in stretches],
        prices=singles.prices,
    )
    shares = []
    for units in pack(splits, joined):
        shares.append([position for unit in units for position in stretches[unit]])
    return shares
