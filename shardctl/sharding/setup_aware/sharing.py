"""Shares out tests whose order is settled. A test is known by its position in that order."""

from collections.abc import Iterable, Sequence

from shardctl.sharding.setup_aware.caches import Cache, suspected_caches
from shardctl.sharding.setup_aware.gathering import gathered
from shardctl.sharding.setup_aware.packing import pack
from shardctl.sharding.setup_aware.terms import Payments, microseconds
from shardctl.sharding.setup_aware.units import Shares, Units

# About what pytest takes to report a skip. At zero, thousands of waived tests would land in one shard.
_SKIP_MICROSECONDS = 400
#: The most that the slowest shard may lose, as a share of its time, so that no suspected cache is divided.
_RISK_FOR_CACHES = 0.05
#: A cache that costs less than this share is not worth a second packing.
_NEGLIGIBLE = 0.002


def single_units(seconds: Iterable[float], payments: Payments) -> Units:
    """One unit for each test."""
    work = [microseconds(own) or _SKIP_MICROSECONDS for own in seconds]
    return Units(work, payments.needs, payments.prices)


def share_out(processes: int, singles: Units, ids: Sequence[str], groups: Sequence[list[int]]) -> Shares:
    """Each process's tests, in order. Each of the inseparable `groups` goes whole to one of them."""
    shares = _packed(processes, singles, ids, groups)
    suspected = list(suspected_caches(singles, ids))
    if not suspected:
        return shares
    slowest = singles.slowest(shares)
    caches = _caches_to_keep(suspected, singles, groups, slowest)
    price = _dearest_divided(caches, shares)
    if price <= _NEGLIGIBLE * slowest:
        return shares
    careful = _packed(processes, singles, ids, [*groups, *(cache.tests for cache in caches)])
    if singles.slowest(careful) <= slowest + min(price, _RISK_FOR_CACHES * slowest):
        return careful
    return shares


def _caches_to_keep(
    caches: Sequence[Cache], singles: Units, groups: Sequence[list[int]], slowest: int
) -> list[Cache]:
    """Those that fit into a shard, and that touch no group."""
    grouped = set[int]().union(*groups)
    return [one for one in caches if grouped.isdisjoint(one.tests) and singles.time_of(one.tests) <= slowest]


def _dearest_divided(caches: Sequence[Cache], shares: Shares) -> int:
    """The highest price among the caches whose tests lie in several shares. It is 0 if there is none."""
    share_of = {test: number for number, share in enumerate(shares) for test in share}
    divided = [cache for cache in caches if len({share_of[test] for test in cache.tests}) > 1]
    return max((cache.price for cache in divided), default=0)


def _packed(processes: int, singles: Units, ids: Sequence[str], groups: Sequence[list[int]]) -> Shares:
    if not groups:
        return gathered(pack(processes, singles), singles, ids)
    grouped = set[int]().union(*groups)
    bundles = sorted([*groups, *([test] for test in range(len(ids)) if test not in grouped)])
    joined = Units(
        work=[singles.work_of(bundle) for bundle in bundles],
        needs=[tuple(sorted(singles.needs_of(bundle))) for bundle in bundles],
        prices=singles.prices,
    )
    shares = gathered(pack(processes, joined), joined, [ids[bundle[0]] for bundle in bundles])
    return [sorted(test for unit in share for test in bundles[unit]) for share in shares]
