"""Retries and subtests, as pytest itself counts them."""

import pytest
from support import WAIVES, verified, without_plugins

from shardctl.results.record import read_record

#: The options that make each plugin try a test three times.
RETRYING = {
    "rerunfailures": "--reruns=2",
    "pytest-retry": "--retries=2",
    "flaky": "--force-flaky --max-runs=3",
}
SOURCE = """
    import itertools
    flaky, broken = itertools.count(1), itertools.count(1)
    def test_flaky():
        if (number := next(flaky)) < 3: raise OSError(f"try {number}")
    def test_broken(): raise OSError(f"try {next(broken)}")
    def test_steady(): pass
"""
SUBTEST = """
    import unittest
    class T(unittest.TestCase):
        def test_sub(self):
            with self.subTest(n=1): self.fail("inside")
            with self.subTest(n=2): pass
"""


def outcomes_and_messages(result):
    """Of each of its tries, in order."""
    return [(one.outcome, one.message) for one in (*result.details.earlier_tries, result.last_try)]


@pytest.mark.parametrize("plugin", RETRYING)
def test_every_try_is_kept_with_its_message(project, plugin):
    project.write("test_a.py", SOURCE)
    project("plan", "--splits", 1, "-o", "plan.json")
    command = project("command", "--plan", "plan.json", "--record", "r").out
    env = {"PYTEST_ADDOPTS": without_plugins(plugin)}
    project.execute(command, f"{RETRYING[plugin]} --junitxml=j.xml", env=env, code=1)
    (record,) = (project / "r").glob("*.jsonl")
    flaky, broken, steady = read_record(record).session.results
    two_failures = [("failed", "OSError: try 1"), ("failed", "OSError: try 2")]
    assert outcomes_and_messages(flaky) == [*two_failures, ("passed", "")]
    assert outcomes_and_messages(broken) == [*two_failures, ("failed", "OSError: try 3")]
    assert steady.details.earlier_tries == ()
    for results in ("r", "j.xml"):
        found = verified(project, results, "--plan", "plan.json")
        assert [failure["test"] for failure in found["failed"]] == ["test_a.py::test_broken"]
        (reported,) = found["flaky"]
        assert reported["test"] == flaky.id
        assert reported["message"] == "OSError: try 1"


def test_a_subtest_that_fails_in_every_try(project):
    project.write("test_a.py", SUBTEST)
    project.pytest("--reruns=1", "--shardctl-record=r", code=1)
    assert [failure["test"] for failure in verified(project, "r")["failed"]] == ["test_a.py::T::test_sub"]


@pytest.mark.parametrize("strict", ["true", "false"])
def test_a_subtest_that_fails_under_an_xfail_waiver(project, strict):
    project.write("test_a.py", SUBTEST)
    project.write(WAIVES, "test_a.py XFAIL (1)\n")
    assert "xpassed" not in project.pytest("-o", f"xfail_strict={strict}", "--shardctl-record=r").out
    assert project("report", "r").out.endswith("PASSED: 1 xfailed in 1 shard\n")


def test_a_crash_that_a_plugin_retries_on_another_worker(project):
    crashes_once = """
        import os, time
        def test_a():
            if not os.path.exists('tried'):
                os.mkdir('tried')
                time.sleep(1)
                os._exit(1)
    """
    # The plugin's worker reports its number of reruns without waiting for an answer, hence the sleep.
    project.write("test_a.py", crashes_once)
    project.pytest("-n", 1, "--reruns=1", "--shardctl-record=r")
    assert [one["outcome"] for one in verified(project, "r", code=0)["flaky"]] == ["died"]


def test_only_pytest_timeout_makes_a_time_out(project):
    source = """
        import time, pytest
        def test_header(): pytest.fail("Timeout header missing")
        @pytest.mark.timeout(0.1)
        def test_slow(): time.sleep(30)
    """
    project.write("test_a.py", source)
    project.pytest("--shardctl-record=r", code=1)
    assert [failure["outcome"] for failure in verified(project, "r")["failed"]] == ["failed", "timeout"]


def test_a_retry_that_skips_itself_clears_no_failure(project):
    fails_then_skips = """
        import os, pytest
        def test_a():
            if os.path.exists('tried'):
                pytest.skip()
            os.mkdir('tried')
            1 / 0
    """
    project.write("test_a.py", fails_then_skips)
    project.pytest("--reruns=1", "--shardctl-record=r")
    assert "ZeroDivisionError" in verified(project, "r")["failed"][0]["message"]


def test_reruns_subtests_teardowns_and_crashed_workers(project):
    source = """
        import os, pytest, unittest
        tries = []
        @pytest.mark.flaky(reruns=2)
        def test_flaky():
            tries.append(1)
            assert len(tries) == 3
        @pytest.fixture
        def bad_end():
            yield
            raise OSError("late")
        def test_teardown(bad_end): pass
        class T(unittest.TestCase):
            def test_sub(self):
                with self.subTest(): self.fail()
        def test_crash(): os._exit(1)
    """
    project.write("test_a.py", source)
    project.pytest("-n", 1, "--shardctl-record=r", code=1)
    outcomes = {failure["test"]: failure["outcome"] for failure in verified(project, "r")["failed"]}
    assert outcomes == {
        "test_a.py::test_teardown": "failed",
        "test_a.py::T::test_sub": "failed",
        "test_a.py::test_crash": "died",
    }
