import json
import os
import random
import signal
import subprocess
import time
from itertools import pairwise

import psutil
import pytest
from support import wait_for

HOLD = "open(f'up-{os.getpid()}', 'w').close()\n    while not os.path.exists('go'): time.sleep(0.02)"


def states(project):
    done = project("status", "--format", "json", code=None)
    return {shard["name"]: shard for shard in done.json["shards"]} if done.code == 0 else {}


def pids(project, number):
    wait_for(lambda: len(list(project.root.glob("up-*"))) >= number)
    return [int(path.name[3:]) for path in project.root.glob("up-*")]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_one_summary_and_a_rerun_of_only_what_failed(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c", body="open('ran', 'a').write('x')")
    project.tests("test_b.py", "test_d", body="assert os.path.exists('fixed'), 'not yet'")
    done = project("run", "--splits", 2, code=1)
    assert "failed: test_b.py::test_d (shard-2) at test_b.py:3\n    | AssertionError: not yet" in done.out
    project.write("fixed", "")
    project.write(".test_durations", {"test_a.py::test_a": 99})
    assert project("run", "--rerun").out.endswith("PASSED: 4 passed in 2 shards\n")
    assert project.read("ran") == "xxx"
    (folder,) = (project / ".shardctl/runs").iterdir()
    assert "not yet" in (folder / "shards/shard-2/1.log").read_text()
    project("verify", folder)
    assert project("run", "--splits", 6, code=0).out.endswith("4 passed in 6 shards\n")


def test_outcomes_are_told_apart(project):
    bodies = {
        "ok": "pass",
        "bad": "assert 0",
        "slow": "time.sleep(60)",
        "dies": "os._exit(0)",
        "limit": "time.sleep(60)",
    }
    bodies["stuck"] = "import signal; signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(60)"
    stages = []
    for name, body in bodies.items():
        project.tests(f"test_{name}.py", "test_x", body=body)
        project.write(
            f"{name}.txt", f"test_{name}.py::test_x" + " TIMEOUT (0.01)" * (name in ("limit", "stuck"))
        )
        stages.append(
            {"name": name, "test-list": f"{name}.txt"} | ({"timeout": "2s"} if name == "slow" else {})
        )
    project.write("shardctl.yaml", {"stages": stages})
    assert project("run", "--stage-list", "*", "-j", 6, "--format", "json", code=1).json["states"] == {
        "ok-1": "passed",
        "bad-1": "failed",
        "dies-1": "lost",
        **dict.fromkeys(["slow-1", "limit-1", "stuck-1"], "timed out"),
    }


def test_isolated_entries_get_a_process_of_their_own(project):
    project.tests(
        "test_a.py", "test_a", "test_b", "test_c", body="print(os.getpid(), file=open('pids', 'a'))"
    )
    project.write("l.txt", "test_a.py::test_a ISOLATION\ntest_a.py::test_b\ntest_a.py::test_c")
    project("run", "--splits", 1, "--test-list", "l.txt")
    first, second, isolated = project.read("pids").split()
    assert first == second != isolated


def test_fail_fast_cancels_the_rest(project):
    project.tests("test_a.py", "test_a", body="assert 0")
    project.tests("test_b.py", "test_b", "test_c", body="time.sleep(60)")
    found = project("run", "--splits", 3, "-j", 2, "-x", "--format", "json", code=1).json["states"]
    assert found == {"shard-1": "failed", "shard-2": "cancelled", "shard-3": "cancelled"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_all_that_it_started_and_nothing_else(project, number):
    daemon = (
        "import subprocess; open(f\"up-{subprocess.Popen(['sleep', '60'], "
        "start_new_session=True).pid}\", 'w').close()"
    )
    project.tests("test_a.py", "test_a", "test_b", body=f"{daemon}\n    {HOLD}")
    with (
        subprocess.Popen(["sleep", "60"]) as bystander,
        project.background("run", "--splits", 2, "-j", 2) as runner,
    ):
        started = pids(project, 4)
        runner.send_signal(number)
        assert runner.wait() == 128 + number
        assert all(map(is_gone, started)) and bystander.poll() is None
        bystander.kill()
    assert {shard["state"] for shard in states(project).values()} == {"cancelled"}


def test_status_and_cancel_from_another_terminal(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c", body=HOLD)
    with project.background("run", "--splits", 3, "-j", 1) as runner:
        pids(project, 1)
        seen = states(project)
        assert [(shard["state"], shard["position"]) for shard in seen.values()] == [
            ("running", None),
            ("waiting", 1),
            ("waiting", 2),
        ]
        assert seen["shard-3"]["reason"] == "--jobs is 1"
        assert "still running" in project.refused("run", "--rerun")
        project("cancel", "shard-2", 1)
        project.write("go", "")
        assert runner.wait() == 1
    assert [shard["state"] for shard in states(project).values()] == ["cancelled", "cancelled", "passed"]
    assert len(pids(project, 2)) == 2


def test_two_runs_never_share_a_gpu(project):
    use = """
        import json, os, time, pytest
        @pytest.mark.parametrize("n", range(3))
        def test_gpu(n):
            began = time.time()
            time.sleep(0.3)
            use = [os.environ["CUDA_VISIBLE_DEVICES"], began, time.time()]
            open("uses", "a").write(json.dumps(use) + "\\n")
    """
    project.write("test_a.py", use)
    options = ("run", "--splits", 3, "-j", 3, "--devices", "4,5,6")
    with project.background(*options, "--gpus", 2) as one, project.background(*options) as other:
        assert (one.wait(), other.wait()) == (0, 0)
    uses = [json.loads(line) for line in project.read("uses").splitlines()]
    assert sorted(len(use[0].split(",")) for use in uses) == [1, 1, 1, 2, 2, 2]
    for device in "456":
        spans = sorted(use[1:] for use in uses if device in use[0])
        assert all(earlier[1] < later[0] for earlier, later in pairwise(spans))
    assert "can never fit" in project.refused(*options, "--gpus", 4)


def test_secrets_reach_no_file(project, monkeypatch):
    project.write("shardctl.yaml", "pytest: {secrets: [API_KEY]}")
    project.tests("test_a.py", "test_a", body="key = os.environ['API_KEY']; print(key); assert key == ''")
    assert "API_KEY are not set" in project.refused("run", "--splits", 1)
    monkeypatch.setenv("API_KEY", "s3cr*t[value" + "x" * 60)
    assert "***" in project("run", "--splits", 1, code=1).out
    texts = {path.name: path.read_text() for path in (project / ".shardctl").rglob("*") if path.is_file()}
    assert "1 failed" in texts["1.log"] and not any("s3cr" in text for text in texts.values())


@pytest.mark.parametrize("victim", ["shard", "runner"])
@pytest.mark.parametrize("seed", range(3))
def test_a_kill_at_a_random_moment_is_never_a_success_and_a_rerun_completes(project, victim, seed):
    project.tests("test_a.py", *(f"test_{n}" for n in range(8)), body="time.sleep(0.1)")
    project.tests("test_z.py", "test_z1", "test_z2", "test_z3", body=HOLD)
    with project.background("run", "--splits", 3, "-j", 2) as runner:
        wait_for(lambda: any(shard["state"] == "running" for shard in states(project).values()))
        time.sleep(random.Random(seed).uniform(0, 1))
        target = (
            runner.pid if victim == "runner" else psutil.Process(runner.pid).children(recursive=True)[-1].pid
        )
        os.kill(target, signal.SIGKILL)
        project.write("go", "")
        assert runner.wait() != 0
    assert {shard["state"] for shard in states(project).values()} != {"passed"}
    assert project("run", "--rerun").out.endswith("PASSED: 11 passed in 3 shards\n")


def test_a_dry_run_prints_the_scripts_and_writes_nothing(project):
    project.copy_example("gpu-ci")
    script = project("run", "--stage-list", "GB300*-1", "--on", "slurm", "--dry-run").out
    for option in (
        "nodes=2",
        "gres=gpu:4",
        "time=240",
        "partition=gb300",
        "segment=2",
        "account=ci",
        "qos=high",
    ):
        assert f"\n#SBATCH --{option}\n" in script
    assert script.count("export pytestCommand=") == 1 and not (project / ".shardctl").exists()
    assert "needs 2 nodes" in project.refused("run", "--stage-list", "GB300*")
