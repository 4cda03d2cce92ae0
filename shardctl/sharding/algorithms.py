"""pytest-split's two algorithms, result for result. Tests are positions in collection order."""

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heapreplace
from itertools import compress, count, islice
from operator import eq
from typing import cast

from shardctl.errors import ShardctlError

LEAST_DURATION = "least_duration"
CHUNKS = "duration_based_chunks"
SETUP_AWARE = "setup_aware"
ALGORITHMS = (LEAST_DURATION, CHUNKS, SETUP_AWARE)


def estimate(tests: Sequence[str], durations: Mapping[str, float]) -> list[float]:
    """Each test's duration; for an unknown one, the mean of the known, or 1."""
    seconds = list(map(durations.get, tests))
    if None not in seconds:
        return cast("list[float]", seconds)
    # The built-in sum over distinct ids, in this order: any other way rounds differently.
    distinct = seconds if len(set(tests)) == len(tests) else dict(zip(tests, seconds, strict=True)).values()
    known = [time for time in distinct if time is not None]
    mean = sum(known) / len(known) if known else 1
    return [mean if time is None else time for time in seconds]


def chunks(splits: int, seconds: Sequence[float]) -> list[list[int]]:
    target = sum(seconds) / splits
    groups: list[list[int]] = [[] for _ in range(splits)]
    group, load = 0, 0.0
    for test, time in enumerate(seconds):
        if load >= target:
            group, load = group + 1, 0.0
            if group == splits:
                raise ShardctlError(
                    f"pytest-split crashes on this input: {CHUNKS} runs out of groups (IndexError) when "
                    f"the last tests take no time. {LEAST_DURATION} does not; use that algorithm."
                )
        groups[group].append(test)
        load += time
    return groups


def fill_lightest(times: Sequence[float], loads: Sequence[float]) -> list[int]:
    """The group that each time goes to: always the lightest, and the first of equals."""
    heap = sorted(zip(loads, count()))
    slots = []
    for time in times:
        load, group = heap[0]
        heapreplace(heap, (load + time, group))
        slots.append(group)
    return slots


class LeastDuration:
    """Durations alone decide which group each rank goes to. Printed forms only order the ties."""

    def __init__(self, splits: int, seconds: Sequence[float]) -> None:
        self.splits = splits
        #: The tests, longest first. Ties are in order once `groups` has run.
        # Arrays, since with a million tests the time goes into fetching scattered Python objects.
        self.order = array("l", sorted(range(len(seconds)), key=seconds.__getitem__, reverse=True))
        self._ranked = array("d", map(array("d", seconds).__getitem__, self.order))
        self._slots = fill_lightest(self._ranked, [0.0] * splits)

    def _ties(self) -> Iterator[slice]:
        start = end = 0
        for rank in compress(count(1), map(eq, self._ranked, islice(self._ranked, 1, None))):
            if rank != end:
                if end:
                    yield slice(start, end)
                start = rank - 1
            end = rank + 1
        if end:
            yield slice(start, end)

    def deciding_ties(self, group: int | None) -> Iterator[list[int]]:
        """The sets of tied tests whose order changes this group (from 0), or any group."""
        for tie in self._ties():
            slots = set(self._slots[tie])
            if len(slots) > 1 and (group is None or group in slots):
                yield self.order[tie].tolist()

    def groups(self, form_of: Callable[[int], str]) -> list[list[int]]:
        order = self.order
        for tie in self._ties():
            order[tie] = array("l", sorted(order[tie], key=form_of))
        groups: list[list[int]] = [[] for _ in range(self.splits)]
        group_of = array("H", [0]) * len(order)
        for test, group in zip(order, self._slots, strict=True):
            group_of[test] = group
        for test, group in enumerate(group_of):
            groups[group].append(test)
        return groups
