"""A run from start to end, and what a rerun does with it."""

import os
import random
import signal
import time

import psutil
import pytest
from job_support import held_body, let_go, states
from support import wait_for


def test_one_summary_and_a_rerun_of_only_what_failed(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c", body="open('ran', 'a').write('x')")
    project.tests("test_b.py", "test_d", body="assert os.path.exists('fixed'), 'not yet'")
    done = project("run", "--splits", 2, code=1)
    assert "failed: test_b.py::test_d (shard-2) at test_b.py:3\n    | AssertionError: not yet" in done.out

    project.write("fixed", "")
    project.write(".test_durations", {"test_a.py::test_a": 99})  # a new plan would split differently
    assert project("run", "--rerun").out.endswith("PASSED: 4 passed in 2 shards\n")
    each_passing_test_once = "xxx"
    assert project.read("ran") == each_passing_test_once
    (folder,) = (project / ".shardctl/runs").iterdir()
    assert "not yet" in (folder / "shards/shard-2/1.log").read_text()
    project("verify", folder)

    more_shards_than_tests = 6
    assert project("run", "--splits", more_shards_than_tests).out.endswith("4 passed in 6 shards\n")


def has_a_running_shard(project):
    run_has_begun = (project / ".shardctl/latest").exists()
    return run_has_begun and "running" in states(project).values()


@pytest.mark.parametrize("victim", ["shard", "runner"])
@pytest.mark.parametrize("seed", range(3))
def test_a_kill_at_a_random_moment_is_never_a_success_and_a_rerun_completes(project, victim, seed):
    project.tests("test_a.py", *(f"test_{n}" for n in range(8)), body="time.sleep(0.1)")
    project.tests("test_z.py", "test_z1", "test_z2", "test_z3", body=held_body())
    with project.background("run", "--splits", 3, "-j", 2) as runner:
        wait_for(lambda: has_a_running_shard(project))
        time.sleep(random.Random(seed).uniform(0, 1))
        target = psutil.Process(runner.pid)
        if victim == "shard":
            target = target.children(recursive=True)[-1]
        os.kill(target.pid, signal.SIGKILL)
        let_go(project)
        assert runner.wait() != 0
    assert set(states(project).values()) != {"passed"}
    assert project("run", "--rerun").out.endswith("PASSED: 11 passed in 3 shards\n")
