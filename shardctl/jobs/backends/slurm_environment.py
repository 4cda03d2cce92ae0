"""The environment of Slurm's commands, without the variables that would work against a run.

sbatch lets its variables override a script's #SBATCH lines, and login shells often export some. Those that
say what the job leaves open, such as an account, stay the user's.
"""

import os
import re
from collections.abc import Iterable

#: Filters that would hide our jobs from us, and chatter that would be taken for an error's cause.
_CHANGES_ANSWERS = re.compile(r"SQUEUE_|SCANCEL_|SINFO_|SLURM_DEBUG|SBATCH_DEBUG")
#: What an allocation says about itself. If shardctl runs in one, a job's srun would take that for a request.
_OF_AN_ALLOCATION = re.compile(
    r"SLURM_(?:JOB|STEP|ARRAY|NODE|NNODES|NTASKS|NPROCS|TASK|PROCID|LOCALID|CPU|MEM|GPU|TRES|THREADS|DIST)"
    r"|SRUN_CPUS_PER_TASK"
)
#: A job is one script that sbatch does not wait for, with the runner's environment, one log and no signals.
_NEVER_THE_USERS = (
    "SBATCH_ARRAY_INX",
    "SBATCH_WAIT",
    "SBATCH_EXPORT",
    "SBATCH_GET_USER_ENV",
    "SLURM_EXPORT_ENV",
    "SRUN_EXPORT_ENV",
    "SBATCH_INPUT",
    "SBATCH_ERROR",
    "SBATCH_SIGNAL",
)

_GPUS = (
    "SBATCH_GRES",
    "SBATCH_GPUS",
    "SBATCH_GPUS_PER_NODE",
    "SBATCH_GPUS_PER_SOCKET",
    "SBATCH_GPUS_PER_TASK",
    "SBATCH_TRES_PER_TASK",
)
_MEMORY = ("SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU")
#: The variables that override an option or clash with it, besides the one that is named after it.
_RIVALS = {
    **dict.fromkeys(["gres", "gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task"], _GPUS),
    **dict.fromkeys(["mem", "mem-per-cpu", "mem-per-gpu"], _MEMORY),
    "bb": ("SBATCH_BURST_BUFFER",),
    "clusters": ("SLURM_CLUSTERS",),
    "cpu-freq": ("SBATCH_CPU_FREQ_REQ",),
    "cpus-per-task": ("SBATCH_CPUS_PER_GPU",),
    "hint": ("SLURM_HINT", "SBATCH_THREADS_PER_CORE"),
    "no-requeue": ("SBATCH_REQUEUE",),
    "nodes": ("SLURM_HOSTFILE",),
    "oversubscribe": ("SBATCH_EXCLUSIVE",),
    "segment": ("SBATCH_SEGMENT_SIZE",),
    "switches": ("SBATCH_REQ_SWITCH", "SBATCH_WAIT4SWITCH"),
    "threads-per-core": ("SBATCH_HINT", "SLURM_HINT"),
    "time": ("SBATCH_TIMELIMIT",),
}


def client_environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not _CHANGES_ANSWERS.match(name)}
    if "SBATCH_CLUSTERS" in env:  # the other commands must look where sbatch submits
        env.setdefault("SLURM_CLUSTERS", env["SBATCH_CLUSTERS"])
    return env


def sbatch_environment(stated_options: Iterable[str]) -> dict[str, str]:
    """For a job that states these options, by their long names. The job inherits it."""
    unwanted = set(_NEVER_THE_USERS)
    for option in stated_options:
        unwanted.add(f"SBATCH_{option.upper().replace('-', '_')}")
        unwanted.update(_RIVALS.get(option, ()))
    env = client_environment()
    if "SLURM_JOB_ID" in env:
        unwanted.update(filter(_OF_AN_ALLOCATION.match, env))
    return {name: value for name, value in env.items() if name not in unwanted}
