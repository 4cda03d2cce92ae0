"""Spots caches that no fixture reveals, from the times of tests.

A slow test that is followed by a function's many quick cases has often built what they all read. Another
shard with some of those cases would build it again. It is only a suspicion, so it is never in an estimate.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shardctl.sharding.setup_aware.units import Units
from shardctl.suite.ids import function_of, path_of

#: The slow test takes at least so many microseconds, and so many times as long as each of the next few.
_LEAST_WORK = 20_000
_TIMES_AS_LONG = 4
_FEW = 4


class Cache(NamedTuple):
    #: The slow test and the quick cases, as positions in the order.
    tests: list[int]
    price: int


def suspected_caches(singles: Units, ids: Sequence[str]) -> Iterator[Cache]:
    work = singles.work
    end = 0
    for slow in range(len(ids) - _FEW):
        if slow < end or work[slow] < max(_LEAST_WORK, _TIMES_AS_LONG * work[slow + 1]):
            continue
        quick = max(work[slow + 1 : slow + 1 + _FEW])
        if work[slow] < _TIMES_AS_LONG * quick or path_of(ids[slow]) != path_of(ids[slow + 1]):
            continue
        cases = _cases_from(slow + 1, ids)
        if len(cases) >= _FEW:
            yield Cache([slow, *cases], price=work[slow] - quick)
            end = cases.stop


def _cases_from(start: int, ids: Sequence[str]) -> range:
    function = function_of(ids[start])
    end = start + 1
    while end < len(ids) and function_of(ids[end]) == function:
        end += 1
    return range(start, end)
