"""Shares out tests whose order is settled. A test is known by its position in that order."""

from collections.abc import Iterable, Sequence

from shardctl.sharding.setup_aware.gathering import gathered
from shardctl.sharding.setup_aware.packing import pack
from shardctl.sharding.setup_aware.terms import Payments, microseconds
from shardctl.sharding.setup_aware.units import Shares, Units

# About what pytest takes to report a skip. At zero, thousands of waived tests would land in one shard.
_SKIP_MICROSECONDS = 400


def single_units(seconds: Iterable[float], payments: Payments) -> Units:
    """One unit for each test."""
    work = [microseconds(own) or _SKIP_MICROSECONDS for own in seconds]
    return Units(work, payments.needs, payments.prices)


def share_out(processes: int, singles: Units, ids: Sequence[str], groups: Sequence[list[int]]) -> Shares:
    """Each process's tests, in order. Each of the inseparable `groups` goes whole to one of them."""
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
