"""pytest-split's two algorithms, result for result. Tests are positions in collection order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heapreplace
from itertools import count, groupby

from shardctl.errors import ShardctlError


def estimate(tests: Sequence[str], durations: Mapping[str, float]) -> list[float]:
    """Each test's duration; for an unknown one, the mean of the known, or 1."""
    seconds = [durations.get(test) for test in tests]
    # The built-in sum over distinct ids, in this order: any other way rounds differently.
    known = [time for time in dict(zip(tests, seconds, strict=True)).values() if time is not None]
    mean = sum(known) / len(known) if known else 1
    return [mean if time is None else time for time in seconds]


def chunks(splits: int, seconds: Sequence[float]) -> list[list[int]]:
    """duration_based_chunks: fills one group after another, each until it holds its share of the time."""
    target = sum(seconds) / splits
    groups: list[list[int]] = [[] for _ in range(splits)]
    group, load = 0, 0.0
    for test, time in enumerate(seconds):
        if load >= target:
            group, load = group + 1, 0.0
            if group == splits:
                raise ShardctlError(
                    "pytest-split crashes on this input: duration_based_chunks runs out of groups "
                    "(IndexError) when the last tests take no time. "
                    "least_duration does not; use that algorithm."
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
    """least_duration: takes the tests longest first, and gives each to the lightest group so far.

    pytest-split orders tests of equal duration, a tie, by their printed forms. A list may not tell those.
    But the durations alone decide which group gets the first test, the second and so on. So that is worked
    out first, and shows the ties whose order matters at all.
    """

    def __init__(self, splits: int, seconds: Sequence[float]) -> None:
        self._splits = splits
        #: The tests, longest first. Each tie is in its right order only once `groups` has run.
        self.order = sorted(range(len(seconds)), key=seconds.__getitem__, reverse=True)
        self._times = [seconds[test] for test in self.order]
        #: The group that each place of that order goes to.
        self._group_at = fill_lightest(self._times, [0.0] * splits)

    def _ties(self) -> Iterator[slice]:
        """The stretches of `order` in which several tests have the same duration."""
        start = 0
        for _, equals in groupby(self._times):
            end = start + len(list(equals))
            if end - start > 1:
                yield slice(start, end)
            start = end

    def deciding_ties(self, group: int | None) -> Iterator[list[int]]:
        """The ties whose order changes this group, counted from 0, or any group."""
        for tie in self._ties():
            groups = set(self._group_at[tie])
            if len(groups) > 1 and (group is None or group in groups):
                yield self.order[tie]

    def groups(self, form_of: Callable[[int], str]) -> list[list[int]]:
        """Each group's tests, in collection order."""
        for tie in self._ties():
            self.order[tie] = sorted(self.order[tie], key=form_of)
        groups: list[list[int]] = [[] for _ in range(self._splits)]
        for test, group in zip(self.order, self._group_at, strict=True):
            groups[group].append(test)
        return [sorted(tests) for tests in groups]
