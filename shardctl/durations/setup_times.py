"""Learns from records what each shared set-up costs, and which tests need it.

- A set-up's time is the median of making it, plus the median of tearing it down.
- One that only ever skipped or failed keeps its old time, if it has one.
- Jitter changes nothing. A drastic change with only one sample is followed halfway.
- A test needs what it needed in its latest whole run. Without such a run it keeps its old needs too.
- A set-up that no test needs, or that costs next to nothing, is forgotten.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shardctl.durations.noise import is_drastic, is_jitter, rounded, typical
from shardctl.durations.setups import MIN_SETUP_SECONDS, LearnedSetup
from shardctl.results.result import Outcome, Phase
from shardctl.results.session import Session
from shardctl.suite.setups import IMPORT, Setup


@dataclass
class _Timings:
    """The seconds that one set-up took, each time that it went through a phase."""

    by_phase: dict[Phase, list[float]] = field(default_factory=dict)

    @property
    def times_made(self) -> int:
        return len(self.by_phase.get(Phase.SETUP, ()))

    @property
    def was_only_aborted(self) -> bool:
        return Phase.ABORTED in self.by_phase and not self.times_made

    @property
    def seconds(self) -> float:
        if self.was_only_aborted:
            return self._typical(Phase.ABORTED)
        return self._typical(Phase.SETUP) + self._typical(Phase.TEARDOWN)

    def _typical(self, phase: Phase) -> float:
        return typical(self.by_phase.get(phase, [0.0]))


class _Usage(NamedTuple):
    #: The tests that were seen to need each set-up.
    needers: dict[Setup, set[str]]
    #: The tests that had a whole run, and so showed all that they need.
    fully_seen: set[str]


def setup_times(
    old: Mapping[Setup, LearnedSetup], records: Sequence[Session], known_tests: Collection[str]
) -> dict[Setup, LearnedSetup]:
    """All set-ups that are worth keeping. The `known_tests` had a duration before this update."""
    timings = _timings(records)
    setups = old.keys() | timings.keys()
    if not setups:
        return {}
    usage = _usage(records)
    learned = {}
    for setup in setups:
        measured = timings.get(setup, _Timings())
        tests = usage.needers.get(setup, set())
        share = 0.0
        if setup in old:
            share = old[setup].share
            seconds = _revised_seconds(old[setup].seconds, measured, is_used=bool(tests))
            tests = tests | (set(old[setup].tests) - usage.fully_seen)
        elif _is_new_by_chance(measured, tests, known_tests):
            continue
        else:
            seconds = measured.seconds
        if tests and seconds >= MIN_SETUP_SECONDS:
            learned[setup] = LearnedSetup(rounded(seconds), sorted(tests), share)
    return learned


def _timings(records: Sequence[Session]) -> dict[Setup, _Timings]:
    timings: dict[Setup, _Timings] = defaultdict(_Timings)
    for session in records:
        for cost in session.costs:
            if cost.setup.fixture != IMPORT:
                timings[cost.setup].by_phase.setdefault(cost.phase, []).append(cost.seconds)
    return timings


def _usage(records: Sequence[Session]) -> _Usage:
    """A test that skips itself has paid for set-ups too, but a whole run may need more."""
    needs: dict[str, Sequence[Setup]] = {}
    fully_seen = set()
    for session in records:
        for result in session.results:
            if result.call and result.outcome is not Outcome.SKIPPED:
                needs[result.id] = result.needs
                fully_seen.add(result.id)
            elif result.id not in fully_seen:
                needs[result.id] = result.needs
    needers: dict[Setup, set[str]] = defaultdict(set)
    for test, setups in needs.items():
        for setup in setups:
            needers[setup].add(test)
    return _Usage(needers, fully_seen)


def _revised_seconds(old: float, measured: _Timings, is_used: bool) -> float:
    new = measured.seconds
    if not is_used or measured.was_only_aborted or is_jitter(old, new):
        return old
    if measured.times_made == 1 and is_drastic(old, new):
        return float((old * new) ** 0.5)  # halfway on a log scale, until it recurs
    return new


def _is_new_by_chance(measured: _Timings, tests: Collection[str], known_tests: Collection[str]) -> bool:
    """A very cheap set-up of known tests was there before, and jitter took it over `MIN_SETUP_SECONDS`."""
    return is_jitter(0, measured.seconds) and all(test in known_tests for test in tests)
