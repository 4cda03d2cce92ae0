"""Against a real Slurm."""

import signal

import pytest
from support import Scratch, wait_for

pytestmark = pytest.mark.usefixtures("slurm")
HOLD = (
    "open('up-' + os.environ['SLURM_JOB_ID'], 'w').close()\n    while not os.path.exists('go'): "
    "time.sleep(0.02)"
)
ON_SLURM = ("run", "--on", "slurm")


def running(project, number):
    wait_for(lambda: len(list(project.root.glob("up-*"))) >= number)
    return sorted(path.name[3:] for path in project.root.glob("up-*"))


def status(project):
    return project("status", "--format", "json").json["shards"]


def test_success_failure_and_secrets_in_an_odd_folder(tmp_path, monkeypatch):
    project = Scratch(tmp_path / 'it\'s 100%j "odd"')
    project.write("shardctl.yaml", "pytest: {secrets: [API_KEY]}")
    monkeypatch.setenv("API_KEY", "s3cret-value")
    project.tests("test_a.py", "test_a", body="assert os.environ['SLURM_JOB_ID']")
    project.tests("test_b.py", "test_b", body="raise OSError(os.environ['API_KEY'])")
    found = project(*ON_SLURM, "--splits", 2, "--format", "json", code=1).json
    assert found["states"] == {"shard-1": "passed", "shard-2": "failed"}
    assert "OSError: ***" in project.read(status(project)[1]["log"])
    assert not any(
        "s3cret" in path.read_text() for path in (project / ".shardctl").rglob("*") if path.is_file()
    )


def test_queue_cancel_a_killed_job_and_a_rerun(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c", "test_d", body=HOLD)
    with project.background(*ON_SLURM, "--splits", 4) as runner:
        first, _ = running(project, 2)
        waiting = wait_for(
            lambda: [s for s in status(project) if s["reason"] in ("Resources", "Priority")][1:]
        )
        assert [(shard["name"], shard["position"]) for shard in waiting] == [("shard-4", 2)]
        project("cancel", "shard-4")
        project.run("scancel", "--signal=KILL", "--full", first)
        running(project, 3)
        project.write("go", "")
        assert runner.wait() == 1
    assert [shard["state"] for shard in status(project)] == ["cancelled", "passed", "passed", "cancelled"]
    assert len(running(project, 3)) == 3
    assert project("run", "--rerun").out.endswith("PASSED: 4 passed in 4 shards\n")


def test_an_interrupt_cancels_its_own_jobs_only(project):
    project.tests("test_a.py", "test_a", "test_b", body=HOLD)
    other = project.run("sbatch", "--parsable", "--wrap", "sleep 60").out.strip()
    with project.background(*ON_SLURM, "--splits", 2) as runner:
        running(project, 1)
        runner.send_signal(signal.SIGINT)
        assert runner.wait() == 130
    wait_for(lambda: project.run("squeue", "-h", "-o", "%i").lines == [other])
    project.run("scancel", other)


def test_a_rerun_waits_for_the_jobs_of_a_killed_runner(project):
    project.tests("test_a.py", "test_a", body=HOLD)
    with project.background(*ON_SLURM, "--splits", 1) as runner:
        running(project, 1)
        runner.kill()
    assert status(project)[0]["state"] == "running"
    with project.background("run", "--rerun") as again:
        project.write("go", "")
        assert again.wait() == 0
    assert len(running(project, 1)) == 1


def test_a_job_is_submitted_again_when_its_node_fails(project):
    project.tests("test_a.py", "test_a", body=HOLD)
    node = "NodeName=" + project.run("sinfo", "-h", "-p", "main", "-o", "%N").out.strip()
    with project.background(*ON_SLURM, "--splits", 1) as runner:
        running(project, 1)
        project.run("scontrol", "update", node, "State=DOWN", "Reason=test")
        project.run("scontrol", "update", node, "State=RESUME")
        first, _ = running(project, 2)
        project.write("go", "")
        assert runner.wait() == 0
    assert project.run("squeue", "-h", "-t", "all", "-j", first, "-o", "%T").lines == ["NODE_FAIL"]
    assert "1 test ran exactly once" in project("verify", ".shardctl/latest").out


@pytest.mark.parametrize("by", ["slurm", "the runner"])
def test_time_outs(project, by):
    project.tests("test_a.py", "test_a", body=HOLD)
    with project.background(
        *ON_SLURM, "--splits", 1, "--timeout", "10m" if by == "slurm" else "3s"
    ) as runner:
        (job,) = running(project, 1)
        if by == "slurm":
            project.run("scontrol", "update", f"JobId={job}", "EndTime=now+2")
        assert runner.wait() == 1
    assert status(project)[0]["state"] == "timed out"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"partition": "nowhere"}, "invalid partition"),
        ({"partition": "drained"}, "partition not available"),
        ({"gres": "gpu:h100"}, "Invalid generic resource"),
        ({"partition": "short"}, "can never start"),
    ],
)
def test_refusals_stop_at_once_and_leave_no_job(project, settings, cause):
    project.tests("test_a.py", "test_a", "test_b")
    project.write(
        "shardctl.yaml", {"slurm": {"X": settings}, "stages": [{"name": "X-Y", "splits": 2, "timeout": 5}]}
    )
    assert cause in project.refused(*ON_SLURM, "--stage-list", "X-Y")
    wait_for(lambda: not project.run("squeue", "-h").out)


@pytest.fixture
def stand_in(project, monkeypatch):
    """Puts a script before a real command, for replies that one node without accounting cannot give."""
    monkeypatch.setenv("PATH", str(project / "bin"), prepend=":")
    project.tests("test_a.py", "test_a", "test_b")

    def install(name, script):
        real = project.bash(f"command -v {name}").out.strip()
        head = (
            f"#!/bin/bash\nreal={real}\necho >> {project.root}/{name}.calls\n"
            f"n=$(wc -l < {project.root}/{name}.calls)\n"
        )
        project.write(f"bin/{name}", f'{head}{script}\nexec "$real" "$@"\n').chmod(0o755)

    return install


ACCOUNTS = {"slurm": {"default": {"accounts": [{"account": "full"}, {"account": "free"}]}}}


def accounts_used(project):
    return [path.read_text().count("--account=free") for path in (project / ".shardctl").rglob("*.sh")]


def test_it_moves_on_from_an_account_that_refuses_and_remembers(project, stand_in):
    project.write("shardctl.yaml", ACCOUNTS)
    stand_in(
        "sbatch", 'grep -q account=full "$3" && { echo "sbatch: error: AssocMaxSubmitJobLimit" >&2; exit 1; }'
    )
    project(*ON_SLURM, "--splits", 2)
    assert accounts_used(project) == [1, 1] and len(project.read("sbatch.calls")) == 3


def test_it_moves_on_from_an_account_in_which_it_pends(project, stand_in):
    project.write("shardctl.yaml", ACCOUNTS)
    stand_in("sbatch", 'grep -q account=full "$3" && exec "$real" --hold "$@"')
    stand_in("squeue", '"$real" "$@" | sed s/JobHeld.*/QOSGrpNodeLimit/; exit')
    project(*ON_SLURM, "--splits", 2)
    assert accounts_used(project) == [1, 1] and not project.run("squeue", "-h", "-t", "PD").out


def test_passing_faults_neither_end_nor_double_a_job(project, stand_in):
    project.tests("test_a.py", "test_a", body="open('ran', 'a').write('x'); time.sleep(3)")
    fault = 'echo "error: Socket timed out on send/recv operation" >&2; exit 1'
    stand_in("sbatch", f'[ "$n" != 1 ] || {{ "$real" "$@"; {fault}; }}')
    stand_in("squeue", f'[ "$n" != 2 ] || {{ {fault}; }}')
    project(*ON_SLURM, "--splits", 1)
    assert project.read("ran") == "x" and len(project.read("squeue.calls")) < 10


@pytest.mark.parametrize(
    ("message", "cause", "calls"),
    [
        ("Protocol authentication error", "no retry cures", 1),
        ("Unable to contact slurm controller", "gave up", 5),
    ],
)
def test_retries_are_bounded(project, stand_in, monkeypatch, message, cause, calls):
    monkeypatch.setattr("shardctl.jobs.backends.slurm.FIRST_PAUSE", 0.01)
    stand_in("sbatch", f'echo "sbatch: error: Batch job submission failed: {message}" >&2; exit 1')
    assert cause in project.refused(*ON_SLURM, "--splits", 1)
    assert len(project.read("sbatch.calls")) == calls
