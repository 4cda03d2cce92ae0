"""Picks out the measurements that tell how long a test itself takes.

- A pass counts, less the shared set-ups and the earlier tries that it paid for.
- A failure does not count, since it may have ended at any point. Nor does a test under a waiver.
- A skip or an expected failure is kept apart. Its time stands in only where nothing else is known.
- A run counts once, however many files tell of it.

JUnit XML and the files of --store-durations give only a test's total time, which includes a shared set-up
if that test was the first to need it. A total that seems to include one is left out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from shardctl.durations.file import MAX_TIMESTAMP
from shardctl.durations.noise import is_drastic, rounded, typical
from shardctl.durations.runs import Kind, MeasuredRun, Sample
from shardctl.durations.setups import LearnedSetup
from shardctl.results.result import PASSES, Outcome
from shardctl.results.session import Origin, Session

#: What --store-durations writes for a skipped test is below this.
_SKIP_SECONDS = 0.01
_KINDS = {
    Origin.RECORD: Kind.RECORD,
    Origin.FORMAT_1: Kind.RECORD,
    Origin.STAMPED_JUNIT: Kind.STAMPED_JUNIT,
    Origin.PLAIN_JUNIT: Kind.PLAIN_JUNIT,
}


class _SampleKey(NamedTuple):
    """What is the same in each copy of a file."""

    test: str
    kind: Kind
    run_name: str
    total: float


class Samples:
    """Sessions are added first, and then the stored times, so that the best file speaks for a run."""

    def __init__(self, old: Mapping[str, float], setups: Iterable[LearnedSetup]) -> None:
        """`old` are the tests' own times."""
        #: For each test, a sample from each run in which it really ran.
        self.of_test: dict[str, list[Sample]] = defaultdict(list)
        #: For each test, its longest skip.
        self.skips: dict[str, float] = {}
        self._old = old
        self._setups = setups
        #: Finds a copy of a sample without a search.
        self._seen: set[_SampleKey] = set()

    def add_sessions(self, sessions: Iterable[Session]) -> None:
        for session in sorted(sessions, key=lambda session: _KINDS[session.origin].rank):
            run = _run_of(session)
            for result in session.results:
                seconds = result.seconds - result.shared
                if result.outcome in PASSES:
                    self._add(result.id, Sample(rounded(seconds), rounded(result.seconds), run))
                elif result.outcome in (Outcome.SKIPPED, Outcome.XFAILED) and not result.details.waiver:
                    self._add_skip(result.id, seconds)

    def add_stored(self, test: str, seconds: float, trust: bool) -> None:
        """Takes a time from --store-durations. With `trust`, none is taken for a skip."""
        if not trust and self._looks_skipped(test, seconds):
            self._add_skip(test, seconds)
        else:
            self._add(test, Sample(rounded(seconds), rounded(seconds), MeasuredRun(Kind.STORED)))

    def _add(self, test: str, sample: Sample) -> None:
        kind = sample.run.kind
        key = _SampleKey(test, kind, sample.run.name, sample.total)
        if key in self._seen:
            return
        self._seen.add(key)
        if kind is not Kind.RECORD:
            better = [other for other in self.of_test.get(test, ()) if other.run.kind.rank < kind.rank]
            if any(map(sample.is_of_same_run, better)) or self._includes_setup(test, sample.total, better):
                return
        self.of_test[test].append(sample)

    def _add_skip(self, test: str, seconds: float) -> None:
        self.skips[test] = max(seconds, self.skips.get(test, 0))

    def _looks_skipped(self, test: str, seconds: float) -> bool:
        """A stored file tells no outcomes, so a tiny time or a drastic fall is taken for a skip."""
        if seconds < _SKIP_SECONDS:
            return True
        old = self._old.get(test)
        return old is not None and seconds < old and is_drastic(old, seconds)

    def _includes_setup(self, test: str, total: float, better: Sequence[Sample]) -> bool:
        """Whether a total exceeds the test's own time by half of its cheapest set-up, or more."""
        if test not in self._cheapest_setup:
            return False
        own = self._old.get(test, 0)
        if better:
            own = typical([sample.seconds for sample in better])
        return total >= own + self._cheapest_setup[test] / 2

    @cached_property
    def _cheapest_setup(self) -> dict[str, float]:
        """For each test that needs shared set-ups, the seconds of the cheapest."""
        cheapest: dict[str, float] = {}
        for learned in self._setups:
            for test in learned.tests:
                if test not in cheapest or learned.seconds < cheapest[test]:
                    cheapest[test] = learned.seconds
        return cheapest


def _run_of(session: Session) -> MeasuredRun:
    kind = _KINDS[session.origin]
    name, started = session.header.session, session.header.started
    if not 0 < started <= session.ended < MAX_TIMESTAMP:
        return MeasuredRun(kind, name)
    if kind is Kind.PLAIN_JUNIT:
        name = str(started)  # its session is named after the file's text, which a merge of files changes
    return MeasuredRun(kind, name, started, round(session.ended, 3))


def measured_in(
    files: Sequence[Mapping[str, float]], old: Mapping[str, float], replaced: Mapping[str, float]
) -> Iterator[tuple[str, float]]:
    """The new times in the shards' files of --store-durations, which also repeat the file that they read."""
    counts: dict[str, Counter[float]] = defaultdict(Counter)
    for file in files:
        for key, seconds in file.items():
            counts[key][seconds] += 1
    for key, values in counts.items():
        for seconds in sorted(values.keys() - {old.get(key), replaced.get(key)}):
            # No two measurements are exactly alike, so a time in some files but not in all is an old one too.
            if values[seconds] in (1, values.total()):
                yield key, seconds
