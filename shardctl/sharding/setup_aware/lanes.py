"""Decides which of a shard's tests are *pinned* to which xdist worker. A worker's own are its *lane*.

xdist hands a test to whichever worker is free, which makes up for wrong durations. So a test is pinned only
for a reason: it shares a costly set-up, it must stay with others, or it is too long to be left for last.
"""

from collections.abc import Sequence

from shardctl.sharding.setup_aware.sharing import share_out
from shardctl.sharding.setup_aware.units import Shares, Units

#: As shares of the shard's time.
_COSTLY_SETUP = 0.005
_LONG_TEST = 0.125


def pinned_lanes(
    workers: int, singles: Units, ids: Sequence[str], groups: Sequence[list[int]], keeps_order: bool
) -> Shares:
    """A worker runs its lane first, and then other tests. If that would break an order, all are pinned."""
    lanes = share_out(workers, singles, ids, groups)
    time = singles.slowest(lanes)
    costly = _worth_pinning(singles, lanes, time)
    pinned = set[int]().union(*groups)
    for test, needs in enumerate(singles.needs):
        if singles.work[test] > _LONG_TEST * time or not costly.isdisjoint(needs):
            pinned.add(test)
    if pinned and keeps_order:
        return lanes
    return [[test for test in lane if test in pinned] for lane in lanes]


def _worth_pinning(singles: Units, lanes: Shares, time: int) -> set[int]:
    """The set-ups whose tests are pinned."""
    costly = {setup for setup, price in enumerate(singles.prices) if price >= _COSTLY_SETUP * time}
    if all(costly <= singles.needs_of(lane) for lane in lanes):  # every worker pays for them in any case
        return set()
    needed_by_every_test = costly.intersection(*set(singles.needs))
    return costly - needed_by_every_test
