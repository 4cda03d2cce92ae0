"""Spots caches that no fixture reveals, from the times of tests.

A slow test that is followed by a function's many quick cases has often built what they all read. Another
shard with some of those cases would build it again. It is only a suspicion, so it is never in an estimate.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median_low
from typing import NamedTuple

from shardctl.sharding.setup_aware.units import Units
from shardctl.suite.ids import function_of, path_of

#: The slow test takes at least so many microseconds, and so many times as long as the median quick case.
_LEAST_WORK = 20_000
_TIMES_AS_LONG = 4
_FEWEST_CASES = 4


class Cache(NamedTuple):
    #: The slow test and the quick cases, as positions in the order.
    tests: list[int]
    price: int


def suspected_caches(singles: Units, ids: Sequence[str]) -> Iterator[Cache]:
    """No test is in two of them."""
    work = singles.work
    taken = 0
    for cases in _long_runs_of_cases(ids):
        quick = median_low(work[cases.start : cases.stop])
        builders = [cases.start]
        before = cases.start - 1
        if before >= taken and path_of(ids[before]) == path_of(ids[cases.start]):
            builders.append(before)
        for builder in builders:
            if work[builder] >= max(_LEAST_WORK, _TIMES_AS_LONG * quick):
                yield Cache(list(range(builder, cases.stop)), price=work[builder] - quick)
                break
        taken = cases.stop


def _long_runs_of_cases(ids: Sequence[str]) -> Iterator[range]:
    start = 0
    for _, cases in groupby(ids, key=function_of):
        end = start + len(list(cases))
        if end - start >= _FEWEST_CASES:
            yield range(start, end)
        start = end
