"""Retries and subtests, as pytest itself counts them."""

import pytest
from support import WAIVES, verified, without_plugins

from shardctl.results.record import read_record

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


@pytest.mark.parametrize("plugin", RETRYING)
def test_every_try_is_kept_with_its_message(project, plugin):
    project.write("test_a.py", SOURCE)
    project("plan", "--splits", 1, "-o", "plan.json")
    command = project("command", "--plan", "plan.json", "--record", "r").out
    env = {"PYTEST_ADDOPTS": without_plugins(plugin)}
    project.execute(command, f"{RETRYING[plugin]} --junitxml=j.xml", env=env, code=1)
    flaky, broken, steady = read_record(next((project / "r").iterdir())).session.results
    for result, last in ((flaky, ("passed", "")), (broken, ("failed", "OSError: try 3"))):
        tries = [(one.outcome, one.message) for one in (*result.details.earlier_tries, result.last_try)]
        assert tries == [("failed", "OSError: try 1"), ("failed", "OSError: try 2"), last]
    assert steady.details.earlier_tries == ()
    for results in ("r", "j.xml"):
        found = verified(project, results, "--plan", "plan.json")
        assert [failure["test"] for failure in found["failed"]] == ["test_a.py::test_broken"]
        assert [(one["test"], one["message"]) for one in found["flaky"]] == [(flaky.id, "OSError: try 1")]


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
    project.tests("test_a.py", "test_a", body="os.path.exists('x') or (os.mkdir('x'), os._exit(1))")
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
    project.tests(
        "test_a.py",
        "test_a",
        body="import pytest; os.mkdir('x') if not os.path.exists('x') else pytest.skip(); 1 / 0",
    )
    project.pytest("--reruns=1", "--shardctl-record=r")
    assert "ZeroDivisionError" in verified(project, "r")["failed"][0]["message"]
