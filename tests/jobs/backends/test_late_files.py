"""The runner sees the project through a mount that caches, as NFS does. Slurm's node writes behind it."""

import subprocess

import pytest
from job_support import held_body, let_go, shards, states, wait_for_held
from support import Scratch, need, wait_for

pytestmark = pytest.mark.usefixtures("slurm")

ON_SLURM = ("run", "--on", "slurm")
CACHE_SECONDS = 6
KILL_THE_JOB = "os.kill(os.getppid(), 9); os._exit(0)"
WAITING = "waiting for its files"


@pytest.fixture
def mounted(project, stand_in, tmp_path):
    """The project as the runner sees it."""
    need("bindfs")
    mount = tmp_path / "mount"
    mount.mkdir()
    options = f"negative_timeout={CACHE_SECONDS},attr_timeout={CACHE_SECONDS}"
    done = subprocess.run(["bindfs", "-o", options, project.root, mount], capture_output=True, text=True)
    if done.returncode != 0:
        pytest.skip(f"this machine refuses a FUSE mount: {done.stderr.strip()}")
    project.write(".gitignore", "*.calls\nup-*\ngo\nwhole\nbackground-*\n")
    stand_in("sbatch", f'sed "s,{mount},{project.root},g" "$3" | "$real" "$1" "$2"; exit')
    yield Scratch(mount)
    subprocess.run(["umount", "--lazy", mount], check=True)


def test_shards_end_as_they_would_on_a_local_disk(project, mounted):
    project.tests("test_a.py", "test_a", body=held_body())
    project.tests("test_b.py", "test_b", body=f"{held_body()}\n    assert 0")
    with mounted.background(*ON_SLURM, "--splits", 2) as runner:
        wait_for_held(project, at_least=2)
        assert set(states(mounted).values()) == {"running"}  # the half-written records are cached by this
        let_go(project)
        assert runner.wait() == 1
    assert states(mounted) == {"shard-1": "passed", "shard-2": "failed"}
    assert shards(mounted)["shard-2"]["reason"] == "1 test failed"
    assert "test_b.py::test_b" in mounted("verify", ".shardctl/latest", code=1).out


@pytest.mark.parametrize(("body", "state"), [("pass", "passed"), ("assert 0", "failed")])
def test_records_that_arrive_after_the_exit_code_are_waited_for(project, mounted, body, state):
    """bindfs caches no listing, so the launcher cuts the record short and the test completes it."""
    hold_back = (
        '"$@"; code=$?; record=$(find . -name "*.jsonl"); cp $record whole; sed -i \\$d $record; exit $code'
    )
    project.write("shardctl.yaml", {"pytest": {"launcher": ["bash", "hold.sh"]}})
    project.write("hold.sh", f'[ -n "$SLURM_JOB_ID" ] || exec "$@"\n{hold_back}')
    project.tests("test_a.py", "test_a", body=body)
    with mounted.background(*ON_SLURM, "--splits", 1) as runner:
        (log,) = project.root.glob("background-*.log")
        wait_for(lambda: WAITING in log.read_text())
        assert WAITING in shards(mounted)["shard-1"]["reason"]
        (record,) = (project / ".shardctl/runs").rglob("*.jsonl")
        record.write_text(project.read("whole"))
        runner.wait()
    assert states(mounted) == {"shard-1": state}


def test_status_without_a_runner_calls_no_passing_shard_lost(project, mounted):
    project.tests("test_a.py", "test_a", body=held_body())
    with mounted.background(*ON_SLURM, "--splits", 1) as runner:
        wait_for_held(project, at_least=1)
        runner.kill()
    assert states(mounted) == {"shard-1": "running"}
    let_go(project)
    wait_for(lambda: not project.run("squeue", "-h").out)
    (state,) = wait_for(lambda: set(states(mounted).values()) - {"running"})
    assert state == "passed"


def test_a_shard_that_is_really_lost_is_found_lost(project, mounted, monkeypatch):
    monkeypatch.setattr("shardctl.jobs.late_files.PATIENCE_SECONDS", 1)
    project.tests("test_a.py", "test_a", body=KILL_THE_JOB)
    done = mounted(*ON_SLURM, "--splits", 1, "--format", "json", code=1)
    assert WAITING in done.err
    assert done.json["states"] == {"shard-1": "lost"}


def test_nothing_is_waited_for_on_a_local_disk(project):
    if project.run("stat", "--file-system", "--format=%T", ".").out.startswith(("nfs", "fuse", "v9fs")):
        pytest.skip("the temporary folder is on no local disk")
    project.tests("test_a.py", "test_a", body=KILL_THE_JOB)
    done = project(*ON_SLURM, "--splits", 1, "--format", "json", code=1)
    assert WAITING not in done.err
    assert done.json["states"] == {"shard-1": "lost"}
