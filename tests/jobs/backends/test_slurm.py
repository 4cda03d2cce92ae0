"""Against a real Slurm, which runs two jobs at once."""

import re
import signal

import pytest
from job_support import held_body, let_go, shards, states, stored_texts, wait_for_held
from support import Scratch, wait_for

pytestmark = pytest.mark.usefixtures("slurm")

ON_SLURM = ("run", "--on", "slurm")
#: With this body, `wait_for_held` returns the ids of Slurm's jobs.
HELD = held_body("os.environ['SLURM_JOB_ID']")


def test_success_failure_and_secrets_in_an_odd_folder(tmp_path, monkeypatch):
    project = Scratch(tmp_path / 'it\'s 100%j "odd"')
    project.write("shardctl.yaml", "pytest: {secrets: [API_KEY]}")
    monkeypatch.setenv("API_KEY", "s3cret-value")
    project.tests("test_a.py", "test_a", body="assert os.environ['SLURM_JOB_ID']")
    project.tests("test_b.py", "test_b", body="raise OSError(os.environ['API_KEY'])")
    done = project(*ON_SLURM, "--splits", 2, "--format", "json", code=1)
    assert done.json["states"] == {"shard-1": "passed", "shard-2": "failed"}
    assert "OSError: ***" in project.read(shards(project)["shard-2"]["log"])
    assert not any("s3cret" in text for text in stored_texts(project).values())


@pytest.mark.parametrize(("tasks", "steps"), [(1, 1), (2, 2)])
def test_isolation_takes_a_step_of_its_own_only_with_ranks(project, tasks, steps):
    settings = {
        "pytest": {"launcher": ["srun", f"--ntasks={tasks}"]},
        "slurm": {"default": {"args": [f"--ntasks={tasks}"]}},
    }
    project.write("shardctl.yaml", settings)
    note = "print(os.environ['SLURM_STEP_ID'], os.getpid(), file=open('ran', 'a'))"
    project.tests("test_a.py", "test_a", "test_b", body=note)
    project.write("l.txt", "test_a.py::test_a\ntest_a.py::test_b ISOLATION")
    project(*ON_SLURM, "--splits", 1, "--test-list", "l.txt")
    ran = [line.split() for line in project.read("ran").splitlines()]
    assert len({step for step, _ in ran}) == steps
    assert len({process for _, process in ran}) == 2 * tasks


def behind_the_first_in_the_queue(project):
    """The shards that wait for a CPU, less the first of them."""
    queued = [shard for shard in shards(project).values() if shard["reason"] in ("Resources", "Priority")]
    return queued[1:]


def test_queue_cancel_a_killed_job_and_a_rerun(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c", "test_d", body=HELD)
    with project.background(*ON_SLURM, "--splits", 4) as runner:
        first_job, _ = wait_for_held(project, at_least=2)
        (last,) = wait_for(lambda: behind_the_first_in_the_queue(project))
        assert last["name"] == "shard-4"
        assert last["position"] == 2
        project("cancel", "shard-4")
        project.run("scancel", "--signal=KILL", "--full", first_job)
        wait_for_held(project, at_least=3)
        let_go(project)
        assert runner.wait() == 1
    assert states(project) == {
        "shard-1": "cancelled",
        "shard-2": "passed",
        "shard-3": "passed",
        "shard-4": "cancelled",
    }
    assert len(wait_for_held(project, at_least=3)) == 3, "the shard that was cancelled while it waited ran"
    assert project("run", "--rerun").out.endswith("PASSED: 4 passed in 4 shards\n")


def test_an_interrupt_cancels_its_own_jobs_only(project):
    project.tests("test_a.py", "test_a", "test_b", body=HELD)
    bystander = project.run("sbatch", "--parsable", "--wrap", "sleep 60").out.strip()
    with project.background(*ON_SLURM, "--splits", 2) as runner:
        wait_for_held(project, at_least=1)
        runner.send_signal(signal.SIGINT)
        assert runner.wait() == 128 + signal.SIGINT
    wait_for(lambda: project.run("squeue", "-h", "-o", "%i").lines == [bystander])
    project.run("scancel", bystander)


def test_a_rerun_waits_for_the_jobs_of_a_killed_runner(project):
    project.tests("test_a.py", "test_a", body=HELD)
    with project.background(*ON_SLURM, "--splits", 1) as runner:
        wait_for_held(project, at_least=1)
        runner.kill()
    assert states(project) == {"shard-1": "running"}
    with project.background("run", "--rerun") as rerun:
        let_go(project)
        assert rerun.wait() == 0
    assert len(wait_for_held(project, at_least=1)) == 1, "the rerun submitted the shard again"


def test_a_job_is_submitted_again_when_its_node_fails(project):
    project.tests("test_a.py", "test_a", body=HELD)
    node = "NodeName=" + project.run("sinfo", "-h", "-p", "main", "-o", "%N").out.strip()
    with project.background(*ON_SLURM, "--splits", 1) as runner:
        wait_for_held(project, at_least=1)
        project.run("scontrol", "update", node, "State=DOWN", "Reason=test")
        project.run("scontrol", "update", node, "State=RESUME")
        first_job, _ = wait_for_held(project, at_least=2)
        let_go(project)
        assert runner.wait() == 0
    assert project.run("squeue", "-h", "-t", "all", "-j", first_job, "-o", "%T").lines == ["NODE_FAIL"]
    assert "verified: 1 test ran" in project("verify", ".shardctl/latest").out


@pytest.mark.parametrize("launcher", [["srun"], ["bash", "-c", 'srun "$@" || exit 1', "-"]], ids=["143", "1"])
def test_a_job_that_is_preempted_with_a_grace_time_is_submitted_again(project, launcher):
    project.tests("test_a.py", "test_a")
    project.tests("test_b.py", "test_b", body=HELD)
    spot = {"partition": "spot", "args": ["--cpus-per-task=2"]}
    project.write("shardctl.yaml", {"slurm": {"default": spot}, "pytest": {"launcher": launcher}})
    with project.background(*ON_SLURM, "--splits", 1) as runner:
        wait_for_held(project, at_least=1)
        project.run("sbatch", "--partition=main", "--output=/dev/null", "--wrap", "true")
        wait_for(lambda: len(wait_for_held(project, at_least=1)) == 2 or runner.poll() is not None)
        let_go(project)
        assert runner.wait() == 0
    assert "verified: 2 tests ran" in project("verify", ".shardctl/latest").out


def test_a_job_waits_for_the_one_of_its_partitions_that_it_fits(project):
    project.tests("test_a.py", "test_a")
    project.write("shardctl.yaml", {"slurm": {"default": {"partition": "main,short"}}})
    whole_node = ("--parsable", "--ntasks=2", "--output=/dev/null")
    busy = project.run("sbatch", *whole_node, "--wrap", "sleep 60").out.strip()
    # Slurm gives the first job in the queue the reason Resources, and this one that of its last partition.
    project.run("sbatch", *whole_node, "--wrap", "true")
    with project.background(*ON_SLURM, "--splits", 1, "--timeout", "5m") as runner:
        (log,) = project.root.glob("background-*.log")
        wait_for(lambda: "PartitionTimeLimit" in log.read_text())
        project.run("scancel", busy)
        assert runner.wait() == 0


def test_slurm_ends_a_job_at_a_time_out_in_whole_minutes(project):
    project.tests("test_a.py", "test_a", body=HELD)
    with project.background(*ON_SLURM, "--splits", 1, "--timeout", "10m") as runner:
        (job,) = wait_for_held(project, at_least=1)
        project.run("scontrol", "update", f"JobId={job}", "EndTime=now+2")
        assert runner.wait() == 1
    assert states(project) == {"shard-1": "timed out"}


def test_the_runner_ends_a_job_at_any_other_time_out(project):
    project.tests("test_a.py", "test_a", body=HELD)
    with project.background(*ON_SLURM, "--splits", 1, "--timeout", "3s") as runner:
        assert len(wait_for_held(project, at_least=1)) == 1
        assert runner.wait() == 1
    assert states(project) == {"shard-1": "timed out"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"partition": "nowhere"}, "invalid partition"),
        ({"partition": "drained"}, "partition not available"),
        ({"gres": "gpu:h100"}, "Invalid generic resource"),
        ({"partition": "short"}, "can never start"),
        ({"partition": "short,brief"}, "can never start"),
    ],
)
def test_refusals_stop_at_once_and_leave_no_job(project, settings, cause):
    project.tests("test_a.py", "test_a", "test_b")
    stage = {"name": "X-Y", "splits": 2, "timeout": 5}  # its name gives it the platform X
    project.write("shardctl.yaml", {"slurm": {"X": settings}, "stages": [stage]})
    assert cause in project.refused(*ON_SLURM, "--stage-list", "X-Y")
    wait_for(lambda: not project.run("squeue", "-h").out)


def calls_of(project, command):
    """How often a command that has a stand-in was called."""
    return len(project.read(f"{command}.calls").splitlines())


TWO_ACCOUNTS = {"slurm": {"default": {"accounts": [{"account": "full"}, {"account": "free"}]}}}
#: For a stand-in of sbatch, whose third argument is the job's script.
IF_ACCOUNT_IS_FULL = 'grep -q account=full "$3" &&'


def accounts_of_each_job(project):
    """Those that its script named when it was last submitted."""
    scripts = (project / ".shardctl").rglob("*.sh")
    return [re.findall(r"--account=(\w+)", script.read_text()) for script in scripts]


def test_it_moves_on_from_an_account_that_refuses_and_remembers(project, stand_in):
    project.write("shardctl.yaml", TWO_ACCOUNTS)
    refuse = '{ echo "sbatch: error: AssocMaxSubmitJobLimit" >&2; exit 1; }'
    stand_in("sbatch", f"{IF_ACCOUNT_IS_FULL} {refuse}")
    project(*ON_SLURM, "--splits", 2)
    assert accounts_of_each_job(project) == [["free"], ["free"]]
    refused, accepted = 1, 2
    assert calls_of(project, "sbatch") == refused + accepted


def test_it_moves_on_from_an_account_in_which_it_pends(project, stand_in):
    project.write("shardctl.yaml", TWO_ACCOUNTS)
    stand_in("sbatch", f'{IF_ACCOUNT_IS_FULL} exec "$real" --hold "$@"')
    stand_in("squeue", '"$real" "$@" | sed s/JobHeld.*/QOSGrpNodeLimit/; exit')
    project(*ON_SLURM, "--splits", 2)
    assert accounts_of_each_job(project) == [["free"], ["free"]]
    assert not project.run("squeue", "-h", "-t", "PENDING").out


def test_a_hopeless_reason_is_believed_only_if_it_lasts(project, stand_in, monkeypatch):
    monkeypatch.setattr("shardctl.jobs.backends.slurm.FIRST_PAUSE", 0.05)
    monkeypatch.setattr("shardctl.jobs.backends.slurm_pending.STEADY_SECONDS", 0.01)
    stand_in("sbatch", 'exec "$real" --hold "$@"')
    flickers_then_stays = '[[ $n = [246] ]] || { "$real" "$@" | sed s/JobHeld.*/InvalidAccount/; exit; }'
    stand_in("squeue", flickers_then_stays)
    assert "can never start" in project.refused(*ON_SLURM, "--splits", 1)
    sightings, to_cancel = 8, 1
    assert calls_of(project, "squeue") == sightings + to_cancel


def test_a_rate_limit_on_any_command_is_waited_out(project, stand_in):
    project.tests("test_a.py", "test_a", body="assert 0")
    for command in ("sbatch", "squeue"):
        stand_in(command, '[ "$n" != 1 ] || { echo "Rate limit exceeded, please retry later" >&2; exit 1; }')
    done = project(*ON_SLURM, "--splits", 1, "--format", "json", code=1)
    assert done.json["states"] == {"shard-1": "failed"}


def test_a_job_that_ends_before_its_submission_is_confirmed_has_passed(project, stand_in):
    stand_in(
        "sbatch", '"$real" --wait "$@"; echo "error: Socket timed out on send/recv operation" >&2; exit 1'
    )
    project(*ON_SLURM, "--splits", 1)
    assert calls_of(project, "sbatch") == 1


def test_passing_faults_neither_end_nor_double_a_job(project, stand_in):
    project.tests("test_a.py", "test_a", body="open('ran', 'a').write('x'); time.sleep(3)")
    time_out = 'echo "error: Socket timed out on send/recv operation" >&2; exit 1'
    stand_in("sbatch", f'if [ "$n" = 1 ]; then "$real" "$@"; {time_out}; fi')  # accepted all the same
    stand_in("squeue", f'if [ "$n" = 2 ]; then {time_out}; fi')
    project(*ON_SLURM, "--splits", 1)
    assert project.read("ran") == "x"
    assert calls_of(project, "squeue") < 10


@pytest.mark.parametrize(
    ("message", "cause", "calls"),
    [
        ("Protocol authentication error", "no retry cures", 1),
        ("Unable to contact slurm controller", "gave up", 5),
        ("Rate limit exceeded, please retry later", "gave up", 5),
    ],
)
def test_retries_are_bounded(project, stand_in, monkeypatch, message, cause, calls):
    monkeypatch.setattr("shardctl.jobs.backends.slurm.FIRST_PAUSE", 0.01)
    stand_in("sbatch", f'echo "sbatch: error: Batch job submission failed: {message}" >&2; exit 1')
    assert cause in project.refused(*ON_SLURM, "--splits", 1)
    assert calls_of(project, "sbatch") == calls
