"""Decides each test's duration from its samples.

- A new test gets the median of its samples, or else the time of a skip.
- A known test gets that median too, unless the change is jitter.
- Jitter counts after all in a test file where it adds up: that file has *drifted*.
- A drastic change with only one sample is *held*: it waits for a second run that agrees with it.
- An old time that no test can have taken counts as none.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from shardctl.durations.noise import is_drastic, is_jitter, rounded, typical
from shardctl.durations.runs import Sample
from shardctl.durations.samples import Samples
from shardctl.results.possible_times import only_possible
from shardctl.suite.ids import path_of

#: A test file has drifted if its total has moved by more than jitter, and by more than this.
_DRIFT_SECONDS = 2.0


class Doubts(NamedTuple):
    """Decides whether one sample is enough for a drastic change."""

    held_before: Mapping[str, Sequence[Sample]]
    #: The tests whose old times may include a set-up, so that a fall is expected.
    relieved: Collection[str]
    trust: bool

    def to_hold(self, test: str, old: float, new: Sample) -> list[Sample]:
        """Nothing if the change is to be made. Else the sample, with what other files told of its run."""
        if not self._needs_second_run(test, old, new.seconds):
            return []
        is_rise = new.seconds > old
        agreeing = [held for held in self.held_before.get(test, ()) if (held.seconds > old) == is_rise]
        if not all(map(new.is_of_same_run, agreeing)):
            return []
        if any(held.run.kind is new.run.kind for held in agreeing):
            return agreeing
        return [*agreeing, new]

    def _needs_second_run(self, test: str, old: float, new: float) -> bool:
        if self.trust or (new < old and test in self.relieved):
            return False
        return is_drastic(old, new)


class OwnTimes(NamedTuple):
    """What the samples mean for the tests' own times. Most tests are in neither of these."""

    new: dict[str, float]
    held: dict[str, list[Sample]]


def own_times(old: Mapping[str, float], samples: Samples, doubts: Doubts) -> OwnTimes:
    old = only_possible(old)
    new = {test: rounded(seconds) for test, seconds in samples.skips.items() if test not in old}
    held = {}
    jittered = {}
    for test, own in samples.of_test.items():
        before = old.get(test)
        seconds = typical([sample.seconds for sample in own], before)
        if before is None:
            new[test] = seconds
        elif is_jitter(before, seconds):
            jittered[test] = seconds
        elif len(own) == 1 and (waiting := doubts.to_hold(test, before, own[0])):
            held[test] = waiting
        else:
            new[test] = seconds
    return OwnTimes(new | _drifted(old, jittered), held)


def _drifted(old: Mapping[str, float], jittered: Mapping[str, float]) -> dict[str, float]:
    """Those of the small changes that add up within their test file."""
    old_totals: dict[str, float] = defaultdict(float)
    new_totals: dict[str, float] = defaultdict(float)
    for test, seconds in jittered.items():
        file = path_of(test)
        old_totals[file] += old[test]
        new_totals[file] += seconds
    files = {file for file in old_totals if _has_drifted(old_totals[file], new_totals[file])}
    if not files:
        return {}
    return {test: new for test, new in jittered.items() if path_of(test) in files and new != old[test]}


def _has_drifted(old_total: float, new_total: float) -> bool:
    return abs(new_total - old_total) > _DRIFT_SECONDS and not is_jitter(old_total, new_total)
