"""Variables that a login shell, or an allocation, has exported. Against a real Slurm."""

import pytest
from job_support import held_body, shards, states, wait_for_held
from support import wait_for

pytestmark = pytest.mark.usefixtures("slurm")

RUN = ("run", "--on", "slurm", "--stage-list", "unit")
#: A test that notes, each time that it runs, what Slurm says of its job.
NOTE_THE_JOB = "assert os.system('scontrol show job $SLURM_JOB_ID >> job.txt') == 0"


@pytest.fixture
def export(monkeypatch):
    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_all


def configure(project, slurm, **stage):
    settings = {"pytest": {"launcher": ["srun"]}, "slurm": {"default": slurm}}
    project.write("shardctl.yaml", settings | {"stages": [{"name": "unit", **stage}]})


def facts_of_the_one_job(project):
    words = project.read("job.txt").split()
    assert sum(word.startswith("JobId=") for word in words) == 1
    return set(words)


def test_what_the_stage_states_wins(project, export):
    project.tests("test_a.py", "test_a", body=f"{NOTE_THE_JOB}; assert os.environ['MINE']")
    settings = {"partition": "main", "accounts": [{"account": "ci"}], "args": ["--mem=1", "-m block"]}
    configure(project, settings, timeout=5, gpus=0)
    export(
        MINE="inherited",
        SBATCH_ACCOUNT="other",
        SBATCH_ARRAY_INX="1-2",
        SBATCH_DISTRIBUTION="nonsense",
        SBATCH_ERROR="elsewhere.log",
        SBATCH_EXPORT="NONE",
        SBATCH_GPUS="1",
        SBATCH_GRES="gpu:8",
        SBATCH_INPUT="missing.txt",
        SBATCH_MEM_PER_CPU="1T",
        SBATCH_OUTPUT="elsewhere.log",
        SBATCH_PARTITION="short",
        SBATCH_REQUEUE="1",
        SBATCH_TIMELIMIT="1",
        SLURM_EXPORT_ENV="NONE",
    )
    project(*RUN)
    assert facts_of_the_one_job(project) >= {
        "Partition=main",
        "Account=ci",
        "TimeLimit=00:05:00",
        "Requeue=0",
    }
    assert "1 passed" in project.read(shards(project)["unit-1"]["log"])
    assert not (project / "elsewhere.log").exists()


def test_what_the_stage_leaves_open_is_the_users(project, export):
    project.tests("test_a.py", "test_a", body=NOTE_THE_JOB)
    configure(project, {})
    export(SBATCH_ACCOUNT="mine", SBATCH_PARTITION="brief", SBATCH_TIMELIMIT="1")
    project(*RUN)
    assert facts_of_the_one_job(project) >= {"Partition=brief", "Account=mine", "TimeLimit=00:01:00"}


def test_an_allocation_that_shardctl_runs_in_does_not_shape_its_jobs(project):
    project.tests("test_a.py", "test_a", body=NOTE_THE_JOB)
    configure(project, {})
    outer = {"SLURM_JOB_ID": "9999", "SLURM_NTASKS": "2", "SLURM_CPU_BIND": "mask_cpu:0xF0000"}
    project.run("shardctl", *RUN, env=outer)
    assert "NumTasks=1" in facts_of_the_one_job(project)


def test_jobs_are_watched_and_cancelled_whatever_the_clients_defaults(project, export):
    project.tests("test_a.py", "test_a", body=held_body())
    configure(project, {})
    export(
        SBATCH_WAIT="1",
        SCANCEL_INTERACTIVE="true",
        SCANCEL_PARTITION="short",
        SLURM_TIME_FORMAT="%H|%M",
        SQUEUE_FORMAT2="JobID",
        SQUEUE_PARTITION="short",
    )
    with project.background(*RUN) as runner:
        wait_for_held(project, at_least=1)
        assert states(project) == {"unit-1": "running"}
        project("cancel")
        assert runner.wait() == 1
    wait_for(lambda: not project.run("squeue", "-h", "-p", "main").out)


def test_jobs_are_looked_for_in_the_cluster_that_they_were_sent_to(project, stand_in, export):
    """Naming a cluster needs an accounting database, so the stand-ins take the name away again."""
    project.tests("test_a.py", "test_a", body="assert 0")
    configure(project, {})
    export(SBATCH_CLUSTERS="far")
    for command in ("sbatch", "squeue"):
        stand_in(command, '[ "$SLURM_CLUSTERS" = far ] || exit 1; unset SBATCH_CLUSTERS SLURM_CLUSTERS')
    project(*RUN, code=1)
    assert states(project) == {"unit-1": "failed"}
