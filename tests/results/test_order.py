"""Which of two real pytest processes came later."""

import json
import subprocess

import pytest
from support import verified, wait_for

#: A plugin that puts this machine's clock, as shardctl reads it, ten minutes ahead.
FAST_CLOCK = """
    import time
    real = time.time
    time.time = lambda: real() + 600
    from shardctl.plugin import clocks
"""


def started(record):
    first_line, _, _ = record.read_text().partition("\n")
    return json.loads(first_line)["header"]["started"]


@pytest.mark.parametrize("ending", ["assert 0", "os._exit(1)", "os.kill(os.getpid(), 9)"])
def test_ranks_that_overlap_are_one_attempt(project, ending):
    first_rank_waits_and_fails = f"""
        import os, time
        def test_a():
            if os.environ.get('FIRST'):
                open('up', 'w').close()
                while not os.path.exists('go'):
                    time.sleep(0.02)
                {ending}
    """
    project.write("test_a.py", first_rank_waits_and_fails)
    command = project("command", "--splits", 1, "--record", "r", "--format", "shell").out
    with subprocess.Popen(["bash", "-c", f"FIRST=1 {command}"], cwd=project.root, stdout=subprocess.DEVNULL):
        wait_for((project / "up").exists)
        project.bash(command)
        project.write("go", "")
    (failure,) = verified(project, "r")["failed"]
    assert failure["test"] == "test_a.py::test_a"
    assert failure["machine"] == []

    project.bash(command)
    (flaky,) = verified(project, "r", code=0)["flaky"]
    assert flaky["test"] == "test_a.py::test_a"
    assert flaky["machine"] == []


def test_a_rank_that_starts_after_another_has_ended(project, command):
    project.execute(command, env={"SLURM_PROCID": "0", "FAIL": "1"}, code=1)
    project.execute(command, env={"SLURM_PROCID": "1"})
    assert verified(project, "r")["failed"]


def test_records_that_were_found_count_before_clocks(project, command):
    project.write("fast_clock.py", FAST_CLOCK)
    fast = {"PYTHONPATH": ".", "PYTEST_PLUGINS": "fast_clock"}
    project.execute(command, env=fast)
    project.execute(command, env={"FAIL": "1"}, code=1)
    earlier, later = sorted(started(record) for record in (project / "r").iterdir())
    assert later - earlier > 500  # by the clocks, the pass came long after the failure
    assert verified(project, "r")["failed"]


def test_the_cis_attempt_number_counts_before_clocks(project, command):
    def attempt(number, **env):
        ci = {"GITHUB_RUN_ID": "7", "GITHUB_RUN_ATTEMPT": str(number)}
        project.execute(command.replace("record=r", f"record=r{number}"), env=ci | env, code=None)

    attempt(3)
    attempt(2, FAIL="1")
    attempt(1)
    assert verified(project, "r2", "r3", code=0)["flaky"]
    assert verified(project, "r1", "r2")["failed"]


def test_clocks_come_last_and_say_so(project, command):
    project.execute(command, env={"FAIL": "1"}, code=1)
    project.execute(command.replace("record=r", "record=again"))
    assert "only clocks say that again/" in project("verify", "r", "again").err
