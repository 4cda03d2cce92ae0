"""The ways in which a job can end."""


def stage_of_one_test(project, name, body, markers=""):
    """Write a test with this body and a list that names it. Returns the stage's settings."""
    project.tests(f"test_{name}.py", "test_x", body=body)
    project.write(f"{name}.txt", f"test_{name}.py::test_x {markers}".strip())
    return {"name": name, "test-list": f"{name}.txt"}


def test_outcomes_are_told_apart(project):
    hang = "time.sleep(60)"
    hang_and_ignore_the_alarm = f"import signal; signal.signal(signal.SIGALRM, signal.SIG_IGN); {hang}"
    hold_the_interpreters_lock = "import itertools; sum(itertools.count())"
    stages = [
        stage_of_one_test(project, "ok", "pass"),
        stage_of_one_test(project, "bad", "assert 0"),
        stage_of_one_test(project, "slow", hang) | {"timeout": "2s"},
        stage_of_one_test(project, "dies", "os._exit(0)"),
        stage_of_one_test(project, "limit", hang, markers="TIMEOUT (0.01)"),
        stage_of_one_test(project, "stuck", hang_and_ignore_the_alarm, markers="TIMEOUT (0.01)"),
        stage_of_one_test(project, "locked", hold_the_interpreters_lock, markers="TIMEOUT (0.01)"),
    ]
    project.write("shardctl.yaml", {"stages": stages})
    done = project("run", "--stage-list", "*", "-j", 6, "--format", "json", code=1)
    assert done.json["states"] == {
        "ok-1": "passed",
        "bad-1": "failed",
        "slow-1": "timed out",
        "dies-1": "lost",
        "limit-1": "timed out",
        "stuck-1": "timed out",
        "locked-1": "timed out",
    }


def test_a_shard_that_pytest_stopped_early_says_so(project):
    project.tests("test_a.py", "test_a", "test_b", body="assert False")
    assert "1 test failed, and pytest stopped early" in project("run", "--splits", 1, "--", "-x", code=1).out
