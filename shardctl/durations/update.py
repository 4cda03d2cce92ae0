"""Folds new measurements into the durations, so that the files change only when the tests have.

1. `twins` gives each test its plain id, and `shares` its own time.
2. `setup_times` learns the shared set-ups, and `imports` what importing the test files costs.
3. `samples` picks out the measurements that count, and `own_times` decides each test's own time.
4. The tests that are gone are pruned. Any other test without a measurement keeps its old time.
5. `shares` and `twins` make the lines that pytest-split reads.

Each of those modules opens with its rules, and `noise` holds the thresholds that they share.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeVar

from shardctl.durations.imports import import_times
from shardctl.durations.measurements import Measurements
from shardctl.durations.own_times import Doubts, own_times
from shardctl.durations.samples import Samples, measured_in
from shardctl.durations.setup_times import setup_times
from shardctl.durations.setups import LearnedSetup, SetupsFile
from shardctl.durations.shares import overwritten, shared_out, with_shares, without_shares
from shardctl.durations.twins import Twins
from shardctl.errors import ShardctlError
from shardctl.suite.setups import Setup

_Value = TypeVar("_Value")
_Setups = Mapping[Setup, LearnedSetup]


class Update(NamedTuple):
    #: The new content of the two files.
    durations: dict[str, float]
    setups: SetupsFile
    #: How many durations this update added, changed and pruned.
    added: int
    changed: int
    pruned: int
    #: The drastic times of this update that did not change their test's duration.
    held: dict[str, float]


def update(
    old: Mapping[str, float],
    old_file: SetupsFile,
    measurements: Measurements,
    twins: Twins,
    gone: Collection[str] = (),
    trust: bool = False,
) -> Update:
    """Keys that are `gone` are pruned. With `trust`, a drastic change is taken at once."""
    _refuse_to_prune_all(old, gone)
    old_lines = twins.plain_lines(old)
    old_setups = twins.plain_setups(old_file.setups)
    old_own = without_shares(old_lines, old_setups.values())

    sessions = [twins.plain_session(session) for session in measurements.timed_sessions]
    records = [session for session in sessions if not session.is_junit]
    setups = setup_times(old_setups, records, known_tests=old_own)

    samples = Samples(old_own, setups.values())
    samples.add_sessions(sessions)
    for key, seconds in measured_in(measurements.stored, old, old_file.replaced):
        samples.add_stored(twins.plain_id(key), seconds, trust)
    relieved = _relieved_tests(old_lines, old_setups, setups)
    times = own_times(old_own, samples, Doubts(old_file.held, relieved, trust))

    own = _without(old_own | times.new, gone)
    setups = shared_out(_pruned(setups, gone), own)
    lines = with_shares(own, setups.values(), old_lines)
    durations = twins.added_to(lines, old, confirmed=_without(samples.of_test, times.held))

    changed = {key: old[key] for key in old.keys() & durations.keys() if old[key] != durations[key]}
    replaced = _without(old_file.replaced, gone)
    if measurements.stored:
        replaced |= changed
    held = _without(old_file.held, {*samples.of_test, *gone}) | times.held
    return Update(
        durations=durations,
        setups=SetupsFile(setups, held, replaced, import_times(old_file.imports, records, own)),
        added=len(durations.keys() - old.keys()),
        changed=len(changed),
        pruned=len(old.keys() - durations.keys()),
        held={test: waiting[-1].seconds for test, waiting in times.held.items()},
    )


def _refuse_to_prune_all(old: Collection[str], gone: Collection[str]) -> None:
    """It is far more likely that the keys count from another folder."""
    if old and all(key in gone for key in old):
        raise ShardctlError("no key matches a collected test, so nothing was pruned. Run `durations check`.")


def _relieved_tests(old_lines: Mapping[str, float], old: _Setups, new: _Setups) -> set[str]:
    """Those whose old lines may include the whole of a set-up, as --store-durations writes them."""
    tests: set[str] = set()
    for setup, learned in new.items():
        if setup not in old or overwritten(old_lines, old[setup]):
            tests.update(learned.tests)
    return tests


def _without(by_test: Mapping[str, _Value], tests: Collection[str]) -> dict[str, _Value]:
    return {test: value for test, value in by_test.items() if test not in tests}


def _pruned(setups: _Setups, gone: Collection[str]) -> dict[Setup, LearnedSetup]:
    kept = {}
    for setup, learned in setups.items():
        if tests := [test for test in learned.tests if test not in gone]:
            kept[setup] = learned._replace(tests=tests)
    return kept
