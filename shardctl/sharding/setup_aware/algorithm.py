"""The setup_aware algorithm: one order for the suite, then a share of it for each shard."""

from collections.abc import Sequence
from itertools import chain, pairwise

from shardctl.sharding.setup_aware.costs import Costs, micro
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.sharding.setup_aware.ordering import cheapest_order
from shardctl.sharding.setup_aware.packing import pack

# About what pytest takes to report a skip. At zero, thousands of waived tests would land in one shard.
_SKIP_MICROSECONDS = 400


def setup_aware(splits: int, costs: Costs, together: Sequence[str] = ()) -> list[list[int]]:
    """Each shard's tests, in the order to run them."""
    bound = inseparable(costs.tests, together)
    order, (needs, prices) = cheapest_order(costs, bound)
    work = [micro(costs.seconds[index]) or _SKIP_MICROSECONDS for index in order]
    # A unit of work is a stretch of that order: one test, or a whole group.
    followers = {index for unit in bound for index in unit[1:]}
    cuts = [at for at, index in enumerate(order) if index not in followers] + [len(order)]
    if followers:
        work = [sum(work[start:end]) for start, end in pairwise(cuts)]
        needs = [tuple(sorted(set(chain(*needs[start:end])))) for start, end in pairwise(cuts)]
    return [
        [index for unit in sorted(units) for index in order[cuts[unit] : cuts[unit + 1]]]
        for units in pack(splits, work, needs, prices)
    ]
