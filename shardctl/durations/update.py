"""Folds new measurements into the durations, so that the file changes only when the tests have."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from shardctl.durations.setups import MIN_SETUP_SECONDS, Learned, SetupsFile
from shardctl.errors import ShardctlError
from shardctl.results.ledger import Ledger
from shardctl.results.result import PASSES, Outcome, Phase
from shardctl.results.session import Session
from shardctl.suite.ids import path_of
from shardctl.suite.setups import Setup

#: A change within either of these is jitter.
JITTER_SHARE, JITTER_SECONDS = 0.25, 0.05
#: Small changes count after all where, in one test file, they add up to that share and so many seconds.
DRIFT_SECONDS = 2.0
#: A lone measurement that is off by such a factor, and by so many seconds, waits for a second one.
OUTLIERS = ((10, 1.0), (3, 60.0))
#: What --store-durations writes for a skipped test is below this.
SKIP_SECONDS = 0.01
LEAST_SECONDS = 1e-6


class Update(NamedTuple):
    durations: dict[str, float]
    setups: SetupsFile
    added: int
    changed: int
    pruned: int
    #: Outliers of this update, which did not change their test's duration.
    held: dict[str, float]


def _rounded(seconds: float) -> float:
    return max(round(seconds, 6 if seconds < 1 else 3), LEAST_SECONDS)


def _typical(samples: Sequence[float], old: float | None) -> float:
    """The median. Of two middle values, the one nearer to the old, so that an outlier never wins a tie."""
    ordered = sorted(samples)
    middle = ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]
    return middle[0] if old is None else min(middle, key=lambda seconds: abs(seconds - old))


def _is_jitter(old: float, new: float) -> bool:
    return abs(new - old) <= max(JITTER_SECONDS, JITTER_SHARE * old)


def _drifted(old: Mapping[str, float], jittered: Mapping[str, float]) -> dict[str, float]:
    sums: dict[str, list[float]] = {}
    for test, seconds in jittered.items():
        pair = sums.setdefault(path_of(test), [0.0, 0.0])
        pair[0] += old[test]
        pair[1] += seconds
    files = {path for path, (a, b) in sums.items() if abs(b - a) > DRIFT_SECONDS and not _is_jitter(a, b)}
    return {test: seconds for test, seconds in jittered.items() if path_of(test) in files} if files else {}


def _is_outlier(old: float, new: float) -> bool:
    low, high = sorted((old, new))
    return any(high > factor * low and high - low > seconds for factor, seconds in OUTLIERS)


class _Samples:
    """The real times of each test, and the times of skips, which stand in only where nothing is known."""

    def __init__(self, old: Mapping[str, float], beside: SetupsFile) -> None:
        self.times: dict[str, list[float]] = {}
        self.skips: dict[str, float] = {}
        self._old, self._beside = old, beside

    @cached_property
    def _cheapest_setup(self) -> dict[str, float]:
        dearest_first = sorted(self._beside.setups.values(), reverse=True)
        return {test: learned.seconds for learned in dearest_first for test in learned.tests}

    def _add_total(self, test: str, seconds: float) -> None:
        """A time that has shared set-ups in it, if this test was the one to pay for them."""
        if (
            test not in self._cheapest_setup
            or seconds < self._old.get(test, 0) + self._cheapest_setup[test] / 2
        ):
            self._add(test, seconds)

    def _add(self, test: str, seconds: float) -> None:
        self.times.setdefault(test, []).append(seconds)

    def add_session(self, session: Session) -> None:
        add_own = self._add_total if session.is_junit else self._add  # JUnit does not tell set-ups apart
        for result in session.results:
            seconds = result.seconds - result.shared
            if result.outcome in PASSES:
                add_own(result.id, seconds)
            elif result.outcome in (Outcome.SKIPPED, Outcome.XFAILED) and not result.details.waiver:
                self.skips[result.id] = max(seconds, self.skips.get(result.id, 0))

    def add_stored(self, files: Sequence[Mapping[str, float]], trust: bool) -> None:
        """A shard's file repeats the old times of the tests that it did not run, and tells no outcomes."""
        for test in set[str]().union(*files):
            values, old = [file[test] for file in files if test in file], self._old.get(test)
            for seconds in set(values).difference([old, self._beside.replaced.get(test)]):
                if 1 < values.count(seconds) < len(values):
                    continue  # no two measurements are exactly alike
                fell = old is not None and seconds < old and _is_outlier(old, seconds)
                if not trust and (fell or seconds < SKIP_SECONDS):
                    self.skips[test] = max(seconds, self.skips.get(test, 0))
                else:
                    self._add_total(test, seconds)


def _setups(
    old: Mapping[Setup, Learned], sessions: Sequence[Session], known: Collection[str]
) -> dict[Setup, Learned]:
    times: dict[tuple[str, Setup], list[float]] = {}
    for session in sessions:
        for cost in session.costs:
            times.setdefault((cost.phase, cost.setup), []).append(cost.seconds)
    relevant = old.keys() | {setup for _, setup in times}
    needers: dict[Setup, set[str]] = {setup: set() for setup in relevant}
    needed: dict[str, list[Setup]] = {}
    ran: set[str] = set()
    for session in sessions if relevant else ():
        for result in session.results:
            # The latest whole run counts. A test that skips itself has paid too, but may need more.
            whole = result.call and result.outcome is not Outcome.SKIPPED
            if whole or result.id not in ran:
                needed[result.id] = [setup for setup in result.needs if setup in relevant]
            if whole:
                ran.add(result.id)
    for test, own in needed.items():
        for setup in own:
            needers[setup].add(test)
    setups = {}
    for setup, tests in needers.items():
        seconds = sum(
            _typical(times.get((phase, setup), [0.0]), None) for phase in (Phase.SETUP, Phase.TEARDOWN)
        )
        before = old.get(setup)
        if (Phase.ABORTED, setup) in times and (
            Phase.SETUP,
            setup,
        ) not in times:  # it must not erase a real time
            seconds = before.seconds if before else _typical(times[Phase.ABORTED, setup], None)
        if before is None:
            if _is_jitter(0, seconds) and all(test in known for test in tests):
                continue  # it was there before, and has only crossed the threshold by chance
        elif not tests or _is_jitter(before.seconds, seconds):
            seconds = before.seconds
        elif len(times.get((Phase.SETUP, setup), ())) == 1 and _is_outlier(before.seconds, seconds):
            seconds = (before.seconds * seconds) ** 0.5  # halfway on a log scale, until it recurs
        tests = tests.union(test for test in (before.tests if before else ()) if test not in ran)
        if tests and seconds >= MIN_SETUP_SECONDS:
            setups[setup] = Learned(_rounded(seconds), sorted(tests))
    return setups


def update(
    old: Mapping[str, float],
    beside: SetupsFile,
    ledger: Ledger,
    stored: Sequence[Mapping[str, float]] = (),
    gone: Collection[str] = (),
    trust: bool = False,
) -> Update:
    """`stored` are files of --store-durations. Tests that are `gone` are pruned."""
    found = _Samples(old, beside)
    for session in ledger.sessions:
        found.add_session(session)
    found.add_stored(stored, trust)
    setups = _setups(beside.setups, [session for session in ledger.sessions if not session.is_junit], old)
    # An older duration includes the set-up that is now known apart, so its fall is no outlier.
    relieved = {test for setup in setups.keys() - beside.setups.keys() for test in setups[setup].tests}
    durations, waiting, held, jittered, changed = dict(old), dict(beside.held), {}, {}, 0
    for test, times in found.times.items():
        before = old.get(test)
        new = _rounded(times[0] if len(times) == 1 else _typical(times, before))
        earlier = waiting.pop(test, None) if waiting else None
        if before is None:
            durations[test] = new
        elif _is_jitter(before, new):
            jittered[test] = new
        else:
            confirmed = earlier not in (None, new) and (new > before) == ((earlier or 0) > before)
            if len(times) == 1 and _is_outlier(before, new) and not (trust or confirmed or test in relieved):
                held[test] = new
            else:
                durations[test] = new
                changed += 1
    drifted = _drifted(old, jittered)
    changed += sum(seconds != old[test] for test, seconds in drifted.items())
    durations |= drifted
    durations.update(
        {test: _rounded(seconds) for test, seconds in found.skips.items() if test not in durations}
    )
    added, size = len(durations) - len(old), len(durations)
    waiting |= held
    overwritten = (
        {test: seconds for test, seconds in old.items() if durations[test] != seconds} if stored else {}
    )
    replaced = beside.replaced | overwritten
    if gone:
        durations = {test: seconds for test, seconds in durations.items() if test not in gone}
        if old and old.keys().isdisjoint(durations):
            raise ShardctlError(
                "no key matches a collected test, so nothing was pruned. Run `durations check`."
            )
        waiting, replaced = (
            {t: s for t, s in times.items() if t in durations} for times in (waiting, replaced)
        )
        left = {
            setup: [test for test in learned.tests if test not in gone] for setup, learned in setups.items()
        }
        setups = {setup: Learned(setups[setup].seconds, tests) for setup, tests in left.items() if tests}
    return Update(
        durations, SetupsFile(setups, waiting, replaced), added, changed, size - len(durations), held
    )
