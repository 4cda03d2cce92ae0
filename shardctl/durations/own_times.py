"""Decides each test's duration from its samples.

- A new test gets the median of its samples, or else the time of a skip.
- A known test gets that median too, unless the change is jitter.
- Jitter counts after all in a test file where it adds up: that file has *drifted*.
- A drastic change with only one sample is *held*: it waits for a second update that agrees with it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from shardctl.durations.noise import is_drastic, is_jitter, rounded, typical
from shardctl.durations.samples import Samples
from shardctl.suite.ids import path_of

#: A test file has drifted if its total has moved by more than jitter, and by more than this.
_DRIFT_SECONDS = 2.0


class OwnTimes(NamedTuple):
    """What the samples mean for the durations. No test is in two of these, and most are in none."""

    added: dict[str, float]
    changed: dict[str, float]
    held: dict[str, float]


def own_times(
    old: Mapping[str, float], samples: Samples, held_before: Mapping[str, float], trusted: Collection[str]
) -> OwnTimes:
    """No change is held for the `trusted` tests."""
    added = {test: rounded(seconds) for test, seconds in samples.skips.items() if test not in old}
    changed = {}
    held = {}
    jittered = {}
    for test, times in samples.times.items():
        before = old.get(test)
        new = rounded(typical(times, before))
        if before is None:
            added[test] = new
        elif is_jitter(before, new):
            jittered[test] = new
        elif len(times) == 1 and test not in trusted and _is_doubtful(before, new, held_before.get(test)):
            held[test] = new
        else:
            changed[test] = new
    return OwnTimes(added, changed | _drifted(old, jittered), held)


def _is_doubtful(old: float, new: float, held: float | None) -> bool:
    """Whether a change is drastic, and no time that was held before points the same way."""
    if not is_drastic(old, new):
        return False
    if held is None or held == new:  # the very same time is the same run, given again
        return True
    return (new > old) != (held > old)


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
