"""Folds new measurements into the durations, so that the files change only when the tests have.

1. `samples` picks out the measurements that count.
2. `setup_times` learns the shared set-ups.
3. `own_times` decides each test's duration.
4. The tests that are gone are pruned. Any other test without a measurement keeps its old time.

Each of those modules opens with its rules, and `noise` holds the thresholds that they share.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from shardctl.durations.measurements import Measurements
from shardctl.durations.own_times import own_times
from shardctl.durations.samples import Samples
from shardctl.durations.setup_times import setup_times
from shardctl.durations.setups import LearnedSetup, SetupsFile
from shardctl.errors import ShardctlError
from shardctl.suite.setups import Setup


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
    old_setups: SetupsFile,
    measurements: Measurements,
    gone: Collection[str] = (),
    trust: bool = False,
) -> Update:
    """Tests that are `gone` are pruned. With `trust`, a drastic change is taken at once."""
    samples = Samples(old, old_setups)
    for session in measurements.ledger.sessions:
        samples.add_session(session)
    samples.add_stored(measurements.stored, trust)

    records = [session for session in measurements.ledger.sessions if not session.is_junit]
    setups = setup_times(old_setups.setups, records, known_tests=old)

    trusted = _relieved_tests(old_setups.setups, setups)
    if trust:
        trusted.update(samples.times)
    times = own_times(old, samples, old_setups.held, trusted)
    durations = {**old, **times.added, **times.changed}

    held = _without(old_setups.held, samples.times) | times.held
    replaced = dict(old_setups.replaced)
    if measurements.stored:
        replaced |= {test: old[test] for test in times.changed}
    new = Update(
        durations=durations,
        setups=SetupsFile(setups, held, replaced),
        added=len(times.added),
        changed=len(times.changed),
        pruned=0,
        held=times.held,
    )
    if gone:
        return _pruned(new, gone, old_keys=old.keys())
    return new


def _relieved_tests(old: Mapping[Setup, LearnedSetup], new: Mapping[Setup, LearnedSetup]) -> set[str]:
    """Those that need a newly learned set-up. Their old durations may include it, so a fall is expected."""
    tests: set[str] = set()
    for setup in new.keys() - old.keys():
        tests.update(new[setup].tests)
    return tests


def _without(times: Mapping[str, float], tests: Collection[str]) -> dict[str, float]:
    return {test: seconds for test, seconds in times.items() if test not in tests}


def _only(times: Mapping[str, float], tests: Collection[str]) -> dict[str, float]:
    return {test: seconds for test, seconds in times.items() if test in tests}


def _pruned(new: Update, gone: Collection[str], old_keys: Collection[str]) -> Update:
    durations = _without(new.durations, gone)
    # If every old key seems gone, it is far more likely that the keys count from another folder.
    if old_keys and durations.keys().isdisjoint(old_keys):
        raise ShardctlError("no key matches a collected test, so nothing was pruned. Run `durations check`.")
    setups = {}
    for setup, learned in new.setups.setups.items():
        tests = [test for test in learned.tests if test not in gone]
        if tests:
            setups[setup] = LearnedSetup(learned.seconds, tests)
    return new._replace(
        durations=durations,
        setups=SetupsFile(
            setups=setups,
            held=_only(new.setups.held, durations),
            replaced=_only(new.setups.replaced, durations),
        ),
        pruned=len(new.durations) - len(durations),
    )
