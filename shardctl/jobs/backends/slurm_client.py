"""Calls Slurm's commands, and sorts what they say by what to do about it."""

import math
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.jobs.backends.slurm_environment import client_environment, sbatch_environment
from shardctl.jobs.job import JobState

CALL_SECONDS = 120
#: The reason comes last, since it can be any text.
_SQUEUE_FIELDS = (
    "Name",
    "JobID",
    "State",
    "Partition",
    "NumNodes",
    "TimeLimit",
    "PreemptTime",
    "EndTime",
    "Reason",
)

_AUTHENTICATION = re.compile(r"(?i)authenticat|munge|credential")
_PASSING = re.compile(
    r"(?i)timed out|unable to contact|temporarily|zero bytes|connection (?:failure|refused|reset)"
    r"|transport endpoint|standby mode|try again|rate limit exceeded|(?:send|receive|shutdown) failure"
)
#: Limits on a group, an account or a user: other jobs fill them, and another account may have room.
_FULL = re.compile(
    r"(?:QOS|Assoc)(?:Grp|MaxJobs|MaxSubmit|JobLimit|ResourceLimit|UsageThreshold)|Max\w+Per(?:User|Account)"
)

#: Slurm's states of a job. Any that is not named here counts as running.
_WAITING = ("PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED")
_EXITED = ("COMPLETED", "FAILED")
_NODE_FAULTS = ("NODE_FAIL", "BOOT_FAIL", "PREEMPTED")
_ENDED_BY_SLURM = {
    "TIMEOUT": JobState.TIMED_OUT,
    "DEADLINE": JobState.TIMED_OUT,
    "CANCELLED": JobState.CANCELLED,
    "OUT_OF_MEMORY": JobState.LOST,
    **dict.fromkeys(_NODE_FAULTS, JobState.LOST),
}


class PassingFault(ShardctlError):
    """Worth another try."""


class AccountFull(ShardctlError):
    """The account or QoS takes no more jobs for now."""


class Submission(NamedTuple):
    """A line of squeue. A job that was launched again has several, with one name."""

    name: str
    id: str
    state: str
    #: While it waits, all those that it may run in.
    partitions: list[str]
    #: What it asks for.
    nodes: float
    seconds: float
    was_chosen_for_preemption: bool
    #: In seconds since 1970. It is only a forecast until the job is over.
    end: float | None
    reason: str

    @property
    def is_waiting(self) -> bool:
        return self.state in _WAITING

    @property
    def is_over(self) -> bool:
        return self.state in _EXITED or self.state in _ENDED_BY_SLURM

    @property
    def imposed_state(self) -> JobState | None:
        """If Slurm ended it, what that makes of the job."""
        return _ENDED_BY_SLURM.get(self.state)

    @property
    def has_lost_its_node(self) -> bool:
        return self.state in _NODE_FAULTS

    @property
    def waits_in_full_account(self) -> bool:
        return self.is_waiting and _FULL.search(self.reason) is not None


class PartitionLimits(NamedTuple):
    """The most that one job may ask for."""

    nodes: float = math.inf
    seconds: float = math.inf

    def admit(self, submission: Submission) -> bool:
        return submission.nodes <= self.nodes and submission.seconds <= self.seconds


def submit(name: str, script: Path, stated_options: Iterable[str]) -> str:
    """Returns the submission's id."""
    # The name is given here too, where no configured argument or variable can override it.
    env = sbatch_environment(stated_options)
    answer = _call("sbatch", "--parsable", f"--job-name={name}", str(script), env=env)
    last_line = answer.strip().rpartition("\n")[2]
    return last_line.partition(";")[0]  # ID, or ID;CLUSTER


def submissions_named(names: Iterable[str]) -> list[Submission]:
    """Oldest first, with those that have ended if Slurm still remembers them."""
    answer = _call(
        "squeue",
        "--noheader",
        "--all",
        "--states=all",
        f"--name={','.join(names)}",
        f"--Format={':|,'.join(_SQUEUE_FIELDS)}:",  # without a colon, a field is cut at 20 letters
        env=client_environment() | {"SLURM_TIME_FORMAT": "%s"},
    )
    submissions = [_submission(row) for row in _rows(answer, len(_SQUEUE_FIELDS))]
    return sorted(submissions, key=lambda submission: (len(submission.id), submission.id))


def _rows(answer: str, columns: int) -> Iterator[list[str]]:
    """Without other lines, such as the name of a cluster."""
    for line in answer.splitlines():
        row = [value.strip() for value in line.split("|", columns - 1)]
        if len(row) == columns:
            yield row


def _submission(row: list[str]) -> Submission:
    field = dict(zip(_SQUEUE_FIELDS, row, strict=True))
    state = field["State"]
    was_chosen_for_preemption = bool(_number(field["PreemptTime"]))
    # Before 24.05, Slurm says FAILED of a job that obeys the SIGTERM with which its grace time begins.
    if was_chosen_for_preemption and state == "FAILED":
        state = "PREEMPTED"
    return Submission(
        name=field["Name"],
        id=field["JobID"],
        state=state,
        partitions=field["Partition"].split(","),
        nodes=_number(field["NumNodes"]) or 1,
        seconds=_seconds(field["TimeLimit"]) or 0,
        was_chosen_for_preemption=was_chosen_for_preemption,
        end=_number(field["EndTime"]),
        reason=field["Reason"],
    )


def _number(text: str) -> int | None:
    """None for a word, such as N/A or infinite."""
    if not text.isdecimal():
        return None
    return int(text)


def _seconds(text: str) -> int | None:
    """Of [[DAYS-]HOURS:]MINUTES:SECONDS. None for a word."""
    span = re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)", text)
    if not span:
        return None
    days, hours, minutes, seconds = map(int, span.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def partition_limits() -> dict[str, PartitionLimits]:
    """By the partition's name."""
    answer = _call("sinfo", "--noheader", "--all", "--format=%R|%D|%s|%l")
    limits = {}
    for name, its_nodes, job_sizes, time_limit in _rows(answer, 4):
        largest_job = job_sizes.rpartition("-")[2]
        nodes = min(_number(its_nodes) or math.inf, _number(largest_job) or math.inf)
        limits[name] = PartitionLimits(nodes, _seconds(time_limit) or math.inf)
    return limits


def pending_positions() -> dict[str, int]:
    """The place of everybody's pending jobs in their partitions, from 1, by name."""
    answer = _call("squeue", "--noheader", "--all", "--states=PENDING", "--sort=-p,i", "--format=%P|%j")
    lengths: Counter[str] = Counter()
    positions = {}
    for partition, name in _rows(answer, 2):
        lengths[partition] += 1
        positions[name] = lengths[partition]
    return positions


def cancel(submissions: Iterable[Submission]) -> None:
    ids = [submission.id for submission in submissions]
    if ids:
        _call("scancel", *ids)


def cancel_if_pending(submission: Submission) -> None:
    _call("scancel", "--state=PENDING", submission.id)


def _call(program: str, *args: str, env: Mapping[str, str] | None = None) -> str:
    if env is None:
        env = client_environment()
    try:
        done = subprocess.run(
            [program, *args],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=CALL_SECONDS,
            start_new_session=True,  # Ctrl-C must not cut a submission in half
        )
    except FileNotFoundError:
        raise ShardctlError(
            f"{program} is not on PATH. --on slurm needs a host that can submit jobs."
        ) from None
    except subprocess.TimeoutExpired:
        raise PassingFault(f"{program} gave no answer in {CALL_SECONDS} seconds") from None
    if done.returncode != 0:
        message = " ".join(done.stderr.split())
        raise _error_for(message or f"{program} exited {done.returncode}")
    return done.stdout


def _error_for(message: str) -> ShardctlError:
    if _AUTHENTICATION.search(message):
        return ShardctlError(
            f"Slurm refused authentication, which no retry cures: {message}\n"
            "Check munge, and that SLURM_CONF names the current controller."
        )
    if _FULL.search(message):
        return AccountFull(message)
    if _PASSING.search(message):
        return PassingFault(message)
    return ShardctlError(f"Slurm refused the request: {message}")
