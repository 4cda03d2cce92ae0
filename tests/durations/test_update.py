"""The rules by which measurements change the durations."""

import json

from hypothesis import given
from hypothesis import strategies as st

from shardctl.durations.measurements import Measurements
from shardctl.durations.setups import SetupsFile
from shardctl.durations.twins import Twins
from shardctl.durations.update import update
from shardctl.results.ledger import Ledger
from shardctl.results.result import Outcome, Result
from shardctl.results.session import Header, Origin, Session

NO_SETUPS = SetupsFile(setups={}, held={}, replaced={})


def result(test, seconds, outcome=Outcome.PASSED):
    return Result(test, start=0, outcome=outcome, call=seconds)


def folded(old, *runs, old_setups=NO_SETUPS, trust=False):
    """The update of the `old` durations by recorded runs, each of which is a list of results."""
    ledger = Ledger(Session("f", Origin.RECORD, Header(repr(run), 0), lanes=[run]) for run in runs)
    return update(old, old_setups, Measurements(ledger, stored=[]), Twins({}), trust=trust)


any_result = st.builds(
    result,
    test=st.sampled_from("ab"),
    seconds=st.floats(0, 1000),
    outcome=st.sampled_from([Outcome.PASSED, Outcome.FAILED, Outcome.SKIPPED]),
)


@given(
    old=st.dictionaries(st.sampled_from("abc"), st.floats(0.001, 1000)),
    runs=st.lists(st.lists(any_result, max_size=3), max_size=5),
)
def test_order_does_not_matter_and_nothing_is_lost_or_zero(old, runs):
    new = folded(old, *runs).durations
    assert folded(old, *reversed(runs)).durations == new
    assert folded(new, *runs).durations == new
    assert old.keys() <= new.keys()
    assert all(new.values())
    passed = {each.id for run in runs for each in run if each.outcome is Outcome.PASSED}
    for test in old.keys() - passed:
        assert new[test] == old[test]


def test_one_outlier_does_not_take_over_but_a_real_change_does():
    old = {"a": 1}
    outlier = [result("a", 90)]
    assert folded(old, [result("a", 1.1)], outlier).durations == old
    assert folded(old, outlier, trust=True).durations == {"a": 90}

    first = folded(old, outlier)
    assert first.durations == old
    assert first.held == {"a": 90}

    same_run_again = folded(old, outlier, old_setups=first.setups)
    assert same_run_again.durations == old
    confirmed = folded(old, [result("a", 91)], old_setups=first.setups)
    assert confirmed.durations == {"a": 91}
    back_to_normal = folded(old, [result("a", 1)], old_setups=first.setups)
    assert back_to_normal.setups.held == {}


def test_jitter_changes_nothing():
    old = {"a": 0.001, "b": 100}
    assert folded(old, [result("a", 0.02), result("b", 112)]).durations == old


def test_small_changes_count_where_they_add_up():
    drifting = [f"a.py::t{n}" for n in range(100)]
    steady = [f"b.py::t{n}" for n in range(100)]
    old = dict.fromkeys(drifting + steady, 0.01)
    run = [result(test, 0.04) for test in drifting] + [result(test, 0.012) for test in steady]
    new = folded(old, run)
    assert new.durations == dict.fromkeys(drifting, 0.04) | dict.fromkeys(steady, 0.01)
    assert new.changed == len(drifting)


def test_pruning_spares_what_may_exist(project):
    project.tests("test_a.py", "test_a", "test_slow")
    project.write("test_gpu.py", "import pytest\npytest.importorskip('gpu')")
    project.write("pytest.ini", "[pytest]\naddopts = -k 'not slow'")
    kept = dict.fromkeys(["test_a.py::test_a", "test_a.py::test_slow", "test_gpu.py::test_g"], 1)
    project.write(".test_durations", kept | {"test_a.py::test_old": 1, "gone.py::t": 1})
    project.write("shard.json", {})
    assert "0 pruned" in project("durations", "update", "shard.json").out
    project("durations", "update", "shard.json", "--prune")
    assert json.loads(project.read(".test_durations")) == kept
    project.write(".test_durations", {"app/test_a.py::test_a": 1})
    assert "nothing was pruned" in project.refused("durations", "update", "shard.json", "--prune")
