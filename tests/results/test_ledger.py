"""Which attempt's result stands, with real pytest processes."""

import pytest
from support import WAIVES, verified


def test_a_pass_on_another_machine_hides_no_failure(project, command):
    project.execute(command, env={"SHARDCTL_PLATFORM": "H100", "FAIL": "1"}, code=1)
    project.execute(command, env={"SHARDCTL_PLATFORM": "A100"})
    assert project("verify", "r", code=1).lines == [
        "failed: test_a.py::test_a (shard-1 on H100)",
        "NOT verified",
    ]
    project.execute(command, env={"SHARDCTL_PLATFORM": "H100"})
    (flaky,) = verified(project, "r", code=0)["flaky"]
    assert flaky["test"] == "test_a.py::test_a"
    assert flaky["machine"] == ["H100"]
    report = project("report", "r").out
    assert "flaky: test_a.py::test_a (shard-1 on H100), which first failed with: Assert" in report


def test_each_environment_must_be_complete_but_machines_may_differ(project):
    project.tests("test_a.py", "test_a", "test_b")
    py310_first, py310_second = project(
        "command", "--splits", 2, "--record", "r", "--platform", "py310"
    ).lines
    py312_first, py312_second = project(
        "command", "--splits", 2, "--record", "r", "--platform", "py312"
    ).lines
    project.execute(py310_first, env={"SHARDCTL_PLATFORM": "node1"})
    project.execute(py312_first, env={"SHARDCTL_PLATFORM": "node1"})
    project.execute(py312_second, env={"SHARDCTL_PLATFORM": "node2"})
    assert verified(project, "r")["missing_shards"] == ["shard-2 [py310]"]
    project.execute(py310_second)
    assert verified(project, "r", code=0)["tests"] == 4


def test_a_waiver_clears_a_failure_while_it_lasts_but_a_skip_does_not(project):
    fails_unless_it_skips = """
        import os, pytest
        def test_a():
            assert os.environ.get('NO_GPU')
            pytest.skip()
    """
    project.write("test_a.py", fails_unless_it_skips)
    command = project("command", "--splits", 1, "--record", "r").out
    project.execute(command, code=1)
    project.execute(command, env={"NO_GPU": "1"})
    assert verified(project, "r")["failed"]
    project("waive", 1, "test_a.py::test_a")
    project.execute(command)
    assert verified(project, "r", code=0)["flaky"] == []
    project.write(WAIVES, "")
    assert verified(project, "r")["failed"]


def test_an_old_skip_does_not_vouch_for_a_test_that_was_unwaived(project, command):
    project("waive", 1, "test_a.py::test_a")
    project.execute(command)
    project("unwaive", 1, "--all")
    assert verified(project, "r")["problems"] == ["no longer waived, and not run since: test_a.py::test_a"]


@pytest.mark.parametrize("made_again", [False, True])
def test_a_rerun_after_a_durations_refresh(project, made_again):
    project.tests("test_a.py", "test_a", "test_b", "test_c", "test_d")
    project.tests("test_b.py", "test_flaky", body="assert not os.environ.get('FAIL')")
    first, second = project("command", "--splits", 2, "--record", "r").lines
    project.execute(first, env={"FAIL": "1"}, code=1)
    project.execute(second)
    project.write(".test_durations", dict.fromkeys(project.collected(), 1) | {"test_b.py::test_flaky": 9})
    if made_again:
        first, _ = project("command", "--splits", 2, "--record", "r").lines
    project.execute(first)
    found = verified(project, "r", code=0)
    assert found["tests"] == 5
    (flaky,) = found["flaky"]
    assert flaky["test"] == "test_b.py::test_flaky"
    assert flaky["machine"] == []


def test_a_waiver_from_another_file_is_looked_up_there(project):
    project.tests("test_a.py", "test_a", body="assert 0")
    project.write("merged.txt", "test_a.py SKIP (1)")
    project.pytest("--shardctl-record=r", "--shardctl-waives-file=merged.txt")
    assert project("verify", "r").err == ""
    project.write("merged.txt", "")
    verified(project, "r")
    (project / "merged.txt").unlink()
    assert "cannot be looked up here" in project("verify", "r").err
