"""Tests that no signal can stop. Each takes the five seconds of grace."""

from support import verified

BLOCK = "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())"


def test_pytest_timeouts_own_limit_is_enforced_too(project):
    project.tests("test_a.py", "test_stuck", "test_never", body=f"{BLOCK}; time.sleep(600)")
    done = project.pytest("--timeout=0.1", "--shardctl-record=r", code=1)
    assert "in test_stuck" in done.err
    verdict = verified(project, "r")
    assert [one["outcome"] for one in verdict["failed"]] == ["timeout"]
    assert "test_never" in str(verdict["missing"])
    assert project("report", "r", "--format", "json").json["time"]["tests"] >= 5  # and not idle


def test_a_hang_that_holds_the_interpreters_lock_ends_the_process(project):
    project.tests("test_a.py", "test_stuck", body=f"{BLOCK}; import ctypes; ctypes.PyDLL(None).sleep(600)")
    done = project.pytest(
        "-p", "no:timeout", "--shardctl-timeout=0.1", "-o", "faulthandler_timeout=600", code=1
    )
    assert "in test_stuck" in done.err


def test_a_worker_that_is_ended_is_a_try_for_a_rerun_plugin(project):
    stuck_once = f"if not os.path.exists('tried'): open('tried', 'w'); {BLOCK}; time.sleep(600)"
    project.tests("test_a.py", "test_a", body=stuck_once)
    project.pytest("-p", "no:timeout", "--shardctl-timeout=1", "-n1", "--reruns=1", "--shardctl-record=r")
    assert len(verified(project, "r", code=0)["flaky"]) == 1
