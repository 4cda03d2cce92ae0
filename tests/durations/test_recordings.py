"""`durations update` on what pytest really recorded."""

import json

import pytest
from support import WAIVES


def durations_of(project):
    return json.loads(project.read(".test_durations"))


def setups_of(project):
    return json.loads(project.read(".test_durations.setups.json"))["setups"]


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
    one_try = 0.2
    slow_fixture = 0.6
    project.write("test_a.py", SOURCE)
    project.write(WAIVES, "test_a.py::test_waived SKIP (1)\n")
    project.write(
        ".test_durations", {"test_a.py::test_waived": 100, "test_a.py::TestC::test_1": 6, "other.py::x": 3}
    )
    project.pytest("--shardctl-record=r")
    project("durations", "update", "r")

    durations = durations_of(project)
    assert durations["test_a.py::test_waived"] == 100
    assert durations["other.py::x"] == 3
    assert one_try <= durations["test_a.py::test_flaky"] < 2 * one_try

    (setup,) = setups_of(project)
    assert setup["share"] == pytest.approx(setup["seconds"] / 2, abs=1e-5)
    assert 0 < durations["test_a.py::TestC::test_1"] - setup["share"] < 0.2
    assert 0 < durations["test_a.py::TestC::test_2"] - setup["share"] < 0.2
    assert setup["node"] == "test_a.py::TestC"
    assert len(setup["tests"]) == 2
    assert setup["seconds"] >= slow_fixture

    shard = project("report", "r", "--format", "json").json["shards"][0]
    assert shard["actual"] >= 3 * one_try + slow_fixture
    project.pytest("--splits", 2, "--group", 1, "--collect-only")  # pytest-split reads it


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
    durations = durations_of(project)
    call_and_hook = 0.1 + 0.1
    assert call_and_hook <= durations["test_a.py::test_a"] < 5
    assert call_and_hook <= durations["test_a.py::test_b"] < 5
    (model,) = (setup for setup in setups_of(project) if setup["fixture"].endswith("model"))
    assert 0.3 <= model["seconds"] < 5
    assert model["tests"] == ["test_a.py::test_b", "test_a.py::test_c"]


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

    def duration_after(tries, option, results):
        project.write("needed", str(tries))
        project.pytest("--reruns=1", option)
        project("durations", "update", results)
        return durations_of(project)["test_a.py::test_a"]

    assert 0.2 <= duration_after(tries=2, option="--shardctl-record=r", results="r") < 0.45
    assert 0.2 <= duration_after(tries=1, option="--junitxml=j.xml", results="j.xml") < 0.45
    test_and_model = 0.7
    assert project("report", "r", "--format", "json").json["shards"][0]["predicted"] >= test_and_model
