"""Picks out the measurements that tell how long a test itself takes.

- A pass counts, less the shared set-ups and the earlier tries that it paid for.
- A failure does not count, since it may have ended at any point. Nor does a test under a waiver.
- A skip or an expected failure is kept apart. Its time stands in only where nothing else is known.

JUnit XML and the files of --store-durations give only a test's total time, which includes a shared set-up
if that test was the first to need it. A total that seems to include one is left out.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from shardctl.durations.noise import is_drastic
from shardctl.durations.setups import SetupsFile
from shardctl.results.result import PASSES, Outcome
from shardctl.results.session import Session

#: What --store-durations writes for a skipped test is below this.
_SKIP_SECONDS = 0.01


class Samples:
    def __init__(self, old: Mapping[str, float], old_setups: SetupsFile) -> None:
        #: For each test, how long it took each time that it really ran.
        self.times: dict[str, list[float]] = defaultdict(list)
        #: For each test, its longest skip.
        self.skips: dict[str, float] = {}
        self._old = old
        self._old_setups = old_setups

    def add_session(self, session: Session) -> None:
        has_only_totals = session.is_junit
        for result in session.results:
            seconds = result.seconds - result.shared
            if result.outcome in PASSES:
                if not (has_only_totals and self._includes_setup(result.id, seconds)):
                    self.times[result.id].append(seconds)
            elif result.outcome in (Outcome.SKIPPED, Outcome.XFAILED) and not result.details.waiver:
                self._add_skip(result.id, seconds)

    def add_stored(self, files: Sequence[Mapping[str, float]], trust: bool) -> None:
        """Takes the shards' files of --store-durations. With `trust`, no time is taken for a skip."""
        values_of: dict[str, list[float]] = defaultdict(list)
        for file in files:
            for test, seconds in file.items():
                values_of[test].append(seconds)
        for test, values in values_of.items():
            for seconds in self._measured(test, values):
                if not trust and self._looks_skipped(test, seconds):
                    self._add_skip(test, seconds)
                elif not self._includes_setup(test, seconds):
                    self.times[test].append(seconds)

    def _add_skip(self, test: str, seconds: float) -> None:
        self.skips[test] = max(seconds, self.skips.get(test, 0))

    def _measured(self, test: str, values: Sequence[float]) -> list[float]:
        """A shard's file also repeats the old times of all the tests that the shard did not run."""
        old_times = (self._old.get(test), self._old_setups.replaced.get(test))
        measured = []
        for seconds in set(values).difference(old_times):
            # No two measurements are exactly alike, so a time in some files but not in all is an old one too.
            if values.count(seconds) in (1, len(values)):
                measured.append(seconds)
        return measured

    def _looks_skipped(self, test: str, seconds: float) -> bool:
        """A stored file tells no outcomes, so a tiny time or a drastic fall is taken for a skip."""
        if seconds < _SKIP_SECONDS:
            return True
        old = self._old.get(test)
        return old is not None and seconds < old and is_drastic(old, seconds)

    def _includes_setup(self, test: str, total: float) -> bool:
        """Whether a total exceeds the test's old time by half of its cheapest set-up, or more."""
        if test not in self._cheapest_setup:
            return False
        return total >= self._old.get(test, 0) + self._cheapest_setup[test] / 2

    @cached_property
    def _cheapest_setup(self) -> dict[str, float]:
        """For each test that needs shared set-ups, the seconds of the cheapest."""
        cheapest: dict[str, float] = {}
        for learned in self._old_setups.setups.values():
            for test in learned.tests:
                if test not in cheapest or learned.seconds < cheapest[test]:
                    cheapest[test] = learned.seconds
        return cheapest
