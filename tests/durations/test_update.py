import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import WAIVES

from shardctl.durations.setups import SetupsFile
from shardctl.durations.update import update
from shardctl.results.ledger import Ledger
from shardctl.results.result import Outcome, Result
from shardctl.results.session import Header, Origin, Session


def folded(old, *runs, beside=None, **options):
    lanes = [[Result(test, 0, Outcome(outcome), call=time) for test, outcome, time in run] for run in runs]
    ledger = Ledger(Session("f", Origin.RECORD, Header("s", 0), lanes=[lane]) for lane in lanes)
    return update(old, beside or SetupsFile({}, {}, {}), ledger, **options)


results = st.tuples(
    st.sampled_from("ab"), st.sampled_from(["passed", "failed", "skipped"]), st.floats(0, 1000)
)


@given(
    st.dictionaries(st.sampled_from("abc"), st.floats(0.001, 1000)),
    st.lists(st.lists(results, max_size=3), max_size=5),
)
def test_order_does_not_matter_and_nothing_is_lost_or_zero(old, runs):
    new = folded(old, *runs).durations
    assert new == folded(old, *runs[::-1]).durations == folded(new, *runs).durations
    assert old.keys() <= new.keys() and all(new.values())
    passed = {test for run in runs for test, outcome, _ in run if outcome == "passed"}
    assert all(new[test] == time for test, time in old.items() if test not in passed)


def test_one_outlier_does_not_take_over_but_a_real_change_does():
    assert folded({"a": 1}, *([("a", "passed", time)] for time in (1.1, 90))).durations == {"a": 1}
    first = folded({"a": 1}, [("a", "passed", 90)])
    assert (first.durations, first.held) == ({"a": 1}, {"a": 90})
    assert folded({"a": 1}, [("a", "passed", 90)], beside=first.setups).durations == {"a": 1}
    assert folded({"a": 1}, [("a", "passed", 91)], beside=first.setups).durations == {"a": 91}
    assert folded({"a": 1}, [("a", "passed", 1)], beside=first.setups).setups.held == {}
    assert folded({"a": 1}, [("a", "passed", 90)], trust=True).durations == {"a": 90}


@pytest.mark.parametrize("order", [("1", "2"), ("2", "1"), (".",)])
def test_the_files_of_store_durations(project, order):
    project.write("base.json", {"a": 1, "b": 1, "skipped": 100})
    project.write("shards/1/.test_durations", {"a": 5, "b": 1, "skipped": 0.0002})
    project.write("shards/2/.test_durations", [["a", 1], ["b", 7], ["skipped", 100]])
    project("durations", "update", *(f"shards/{name}" for name in order), "--durations-path", "base.json")
    assert project.read("base.json") == json.dumps({"a": 5, "b": 7, "skipped": 100}, indent=4) + "\n"


SOURCE = """
    import time, pytest
    tries = []
    @pytest.mark.flaky(reruns=2)
    def test_flaky():
        tries.append(time.sleep(0.2))
        assert len(tries) == 3
    def test_waived(): pass
    @pytest.fixture(scope="class")
    def slow():
        time.sleep(0.4)
        yield
        time.sleep(0.2)
    @pytest.mark.usefixtures("slow")
    class TestC:
        def test_1(self): pass
        def test_2(self): pass
"""


def test_real_recordings(project):
    project.write("test_a.py", SOURCE)
    project.write(WAIVES, "test_a.py::test_waived SKIP (1)\n")
    project.write(
        ".test_durations", {"test_a.py::test_waived": 100, "test_a.py::TestC::test_1": 6, "other.py::x": 3}
    )
    project.pytest("--shardctl-record=r")
    project("durations", "update", "r")
    times = {
        test.rpartition("::")[2]: time for test, time in json.loads(project.read(".test_durations")).items()
    }
    assert (times["test_waived"], times["x"]) == (100, 3)
    assert 0.2 <= times["test_flaky"] < 0.4 and 0 < times["test_1"] < 0.2 and times["test_2"] < 0.2
    (setup,) = json.loads(project.read(".test_durations.setups.json"))["setups"]
    assert (setup["node"], len(setup["tests"]), setup["seconds"] >= 0.6) == ("test_a.py::TestC", 2, True)
    assert project("report", "r", "--format", "json").json["shards"][0]["actual"] >= 3 * 0.2 + 0.6
    project.pytest("--splits", 2, "--group", 1, "--collect-only")  # pytest-split reads it


def test_jitter_changes_nothing():
    old = {"a": 0.001, "b": 100}
    assert folded(old, [("a", "passed", 0.02), ("b", "passed", 112)]).durations == old


def test_small_changes_count_where_they_add_up():
    old = {f"{file}.py::t{n}": 0.01 for file in "ab" for n in range(100)}
    run = [(test, "passed", 0.04 if test < "b" else 0.012) for test in old]
    new = folded(old, run)
    assert (set(new.durations.values()), new.durations["a.py::t0"], new.changed) == ({0.01, 0.04}, 0.04, 100)


def test_times_hold_with_a_frozen_clock_slow_hooks_and_late_skips(project):
    source = """
        import time, pytest, freezegun
        @pytest.fixture(scope="module")
        def frozen():
            with freezegun.freeze_time("2020-01-01"):
                yield
        @pytest.fixture(scope="module")
        def model(frozen): time.sleep(0.3)
        def test_a(frozen): time.sleep(0.1)
        def test_b(model): time.sleep(0.1)
        def test_c(model): pytest.skip()
    """
    project.write("test_a.py", source)
    project.write("conftest.py", "import time\ndef pytest_runtest_logfinish(): time.sleep(0.1)")
    project.pytest("--shardctl-record=r")
    project("durations", "update", "r")
    times = json.loads(project.read(".test_durations"))
    assert 0.2 <= times["test_a.py::test_a"] < 5 and 0.2 <= times["test_a.py::test_b"] < 5
    setups = json.loads(project.read(".test_durations.setups.json"))["setups"]
    (model,) = (setup for setup in setups if setup["fixture"].endswith("model"))
    assert 0.3 <= model["seconds"] < 5 and model["tests"] == ["test_a.py::test_b", "test_a.py::test_c"]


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


def test_check(project):
    project.write(
        "app/test_a.py",
        "import pytest\ndef test_a(): pass\n@pytest.mark.parametrize('x', "
        "[repr(object())])\ndef test_b(x): pass",
    )
    project.write(".test_durations", {"test_a.py::test_a": 1})
    lines = project("durations", "check", "--fail-under", 50, code=1).lines
    assert lines[:3] == [
        ".test_durations: 0 of 2 tests match (0.0%)",
        "1 dead key: test_a.py::test_a",
        "likely prefix mismatch: its keys lack the prefix app/",
    ]
    assert lines[3].startswith("ids that look unstable: app/test_a.py::test_b[")


def test_stored_files_can_be_folded_again_or_one_at_a_time(project):
    project.write(".test_durations", {"a": 1, "b": 1, "skips": 100})
    project.write("1.json", {"a": 5, "b": 1, "skips": 0.05})
    project.write("2.json", {"a": 1, "b": 7, "skips": 0.06})
    for files in (["1.json"], ["2.json"], ["1.json", "2.json"]):
        project("durations", "update", *files)
    assert json.loads(project.read(".test_durations")) == {"a": 5, "b": 7, "skips": 100}


def test_a_set_up_is_counted_once_despite_reruns_and_junit(project):
    source = """
        import time, pytest
        tries = []
        @pytest.fixture(scope="session")
        def model(): time.sleep(0.5)
        def test_a(model):
            tries.append(time.sleep(0.2))
            assert len(tries) == int(open("needed").read())
    """
    project.write("test_a.py", source)
    for needed, option, results in ((2, "--shardctl-record=r", "r"), (1, "--junitxml=j.xml", "j.xml")):
        project.write("needed", str(needed))
        project.pytest("--reruns=1", option)
        project("durations", "update", results)
        assert 0.2 <= json.loads(project.read(".test_durations"))["test_a.py::test_a"] < 0.45
    assert project("report", "r", "--format", "json").json["shards"][0]["predicted"] >= 0.7
