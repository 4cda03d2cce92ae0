"""Shared set-ups are in the durations file once, for pytest-split, and are not counted twice."""

import json
from collections import Counter

import pytest

from shardctl.durations.measurements import Measurements
from shardctl.durations.setups import SetupsFile
from shardctl.durations.shares import without_shares
from shardctl.durations.twins import Twins
from shardctl.durations.update import update
from shardctl.results.ledger import Ledger
from shardctl.results.result import Cost, Outcome, Phase, Result
from shardctl.results.session import Header, Origin, Session
from shardctl.suite.setups import IMPORT, Setup

MODEL = Setup("model", "m.py", "")
USERS = ["m.py::a", "m.py::b", "m.py::c", "m.py::d"]
OTHER = "o.py::e"


def shard(tests, model_seconds=8):
    """A record of tests of 1 s. The first that needs the model pays for it."""
    results = []
    costs = [Cost(Phase.SETUP, Setup(IMPORT, "m.py", ""), 5)]
    for test in tests:
        result = Result(test, start=0, outcome=Outcome.PASSED, call=1)
        if test in USERS:
            result = result._replace(needs=(MODEL,))
            if len(costs) == 1:
                result = result._replace(setup=model_seconds, shared=model_seconds)
                costs.append(Cost(Phase.SETUP, MODEL, model_seconds))
        results.append(result)
    return Session("f", Origin.RECORD, Header(repr(results), 0), lanes=[results], costs=costs)


def folded(*shards, onto=None):
    old, old_setups = {}, SetupsFile({}, {}, {})
    if onto:
        old, old_setups = onto.durations, onto.setups
    return update(old, old_setups, Measurements(Ledger(shards), stored=[]), Twins({}))


@pytest.fixture
def first():
    return folded(shard([*USERS, OTHER]))


def test_a_set_up_is_divided_among_its_tests_and_an_import_is_not(first):
    assert first.durations == dict.fromkeys(USERS, 3) | {OTHER: 1}
    assert set(without_shares(first.durations, first.setups.setups.values()).values()) == {1}
    assert first.setups.imports["m.py"].seconds == 5


def test_one_that_all_tests_need_is_left_out():
    assert folded(shard(USERS)).durations == dict.fromkeys(USERS, 1)


def test_no_line_depends_on_who_paid(first):
    shards = [shard([USERS[3], USERS[0]], 7.5), shard([OTHER, USERS[2], USERS[1]], 9)]
    for given in (shards, shards[:1], shards[1:]):
        again = folded(*given, onto=first)
        assert (again.durations, again.setups) == (first.durations, first.setups)


def test_a_real_change_of_the_set_up_moves_its_tests_lines(first):
    assert folded(shard(USERS, 20), onto=first).durations == dict.fromkeys(USERS, 6) | {OTHER: 1}


def test_lines_that_store_durations_wrote_since_are_mended_by_one_run(first):
    large = folded(shard([*USERS, OTHER], 80))
    theirs = large._replace(durations=dict.fromkeys([*USERS, OTHER], 1) | {USERS[0]: 81})
    assert folded(shard([*USERS, OTHER], 80), onto=theirs).durations == large.durations


def test_an_own_time_of_zero_does_not_become_its_share(first):
    zero = first._replace(durations=first.durations | {USERS[0]: 2})
    assert without_shares(zero.durations, zero.setups.setups.values())[USERS[0]] == 0
    assert folded(shard([OTHER]), onto=zero).durations == zero.durations


def test_each_class_weighs_what_it_does_in_pytest_splits_own_file(project):
    source = """
        import time
        class TestA:
            def setup_class(cls): time.sleep(0.3)
            def test_1(self): pass
            def test_2(self): pass
        class TestB(TestA):
            def teardown_class(cls): time.sleep(0.2)
        class TestC:
            def test_1(self): time.sleep(0.1)
    """
    project.write("test_a.py", source)
    project.pytest("--shardctl-record=r", "--store-durations", "--durations-path=theirs.json")
    project("durations", "update", "r", "--durations-path=ours.json")

    def by_class(file):
        totals = Counter()
        for test, seconds in json.loads(project.read(file)).items():
            totals[test.split("::")[1]] += seconds
        return dict(totals)

    assert by_class("ours.json") == pytest.approx(by_class("theirs.json"), abs=0.05)


def test_stored_files_keep_their_meaning_and_pytest_split_sees_the_set_up(project):
    project.tests("test_a.py", "test_1", "test_2")
    project.tests("test_b.py", "test_1", "test_2", "test_3", "test_4")
    tests = project.collected()
    project.write(".test_durations", dict.fromkeys(tests, 1))
    row = {"fixture": "model", "node": "test_a.py", "params": "", "seconds": 2, "tests": tests[:2]}
    setups = {"shardctl_setups": 1, "setups": [row], "held": {}, "replaced": {}}
    project.write(".test_durations.setups.json", setups)

    def estimates():
        plan = project("plan", "--splits", 2, "--splitting-algorithm", "setup_aware", "--format", "json")
        return [shard["estimate"] for shard in plan.json["shards"]]

    assert estimates() == [4, 4]
    project.write("shard.json", {})
    project("durations", "update", "shard.json")
    assert list(json.loads(project.read(".test_durations")).values()) == [2, 2, 1, 1, 1, 1]
    assert project.collected("--splits=2", "--group=1") == tests[:2]
    assert estimates() == [4, 4]
