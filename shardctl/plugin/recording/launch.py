"""What CI systems and launchers say about a process, in its environment."""

import os
from typing import NamedTuple

from shardctl.results.session import Launch


class _Counter(NamedTuple):
    #: The variable that grows with each attempt, and those that say of which job.
    number: str
    job: tuple[str, ...]


#: From the innermost to the outermost: `shardctl run` may itself be a step of a CI job.
_COUNTERS = (
    _Counter("SHARDCTL_ATTEMPT", ("SHARDCTL_RUN",)),
    _Counter("GITHUB_RUN_ATTEMPT", ("GITHUB_RUN_ID",)),
    _Counter("CI_JOB_ID", ("CI_PIPELINE_ID", "CI_JOB_NAME")),
    _Counter("BUILDKITE_RETRY_COUNT", ("BUILDKITE_BUILD_ID",)),
    _Counter("SYSTEM_JOBATTEMPT", ("BUILD_BUILDID",)),
    _Counter("BUILD_NUMBER", ("JOB_NAME",)),
)
#: Launchers' variables for a process's rank, and for what the ranks of one start have in common.
_RANKS = ("RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID")
_STEPS = ("SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURM_STEP_ID", "TORCHELASTIC_RUN_ID", "PMIX_NAMESPACE")


def _values(names: tuple[str, ...]) -> list[str]:
    """Of the variables that are set."""
    return [os.environ[name] for name in names if os.environ.get(name)]


def this_launch() -> Launch:
    step = "/".join(_values(_STEPS))
    rank = next(iter(_values(_RANKS)), "")
    for counter in _COUNTERS:
        number = os.environ.get(counter.number, "")
        if number.isdecimal():
            job = "/".join([counter.number, *_values(counter.job)])
            return Launch(job=job, number=int(number), step=step, rank=rank)
    return Launch(step=step, rank=rank)
