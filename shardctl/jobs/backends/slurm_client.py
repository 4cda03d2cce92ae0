"""Calls sbatch, squeue and scancel, and sorts what they say by what to do about it."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.jobs.job import JobState

CALL_SECONDS = 120

_AUTHENTICATION = re.compile(r"(?i)authenticat|munge|credential")
_PASSING = re.compile(
    r"(?i)timed out|unable to contact|temporarily|zero bytes|connection (?:failure|refused|reset)"
    r"|transport endpoint|standby mode|try again"
)
#: Limits on a group, an account or a user: other jobs fill them, and another account may have room.
_FULL = re.compile(
    r"(?:QOS|Assoc)(?:Grp|MaxJobs|MaxSubmit|JobLimit|ResourceLimit|UsageThreshold)|Max\w+Per(?:User|Account)"
)
#: Reasons for waiting that no wait can cure.
_NEVER = re.compile(
    r"Partition(?:Config|TimeLimit|NodeLimit)|BadConstraints|DependencyNeverSatisfied|Invalid(?:Account|QOS)"
    r"|(?:Account|QOS)NotAllowed|Max\w+Per(?:Job|Node)|QOSMin|launch failed requeued held"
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
    partition: str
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

    @property
    def can_never_start(self) -> bool:
        return self.is_waiting and _NEVER.search(self.reason) is not None


def submit(name: str, script: Path) -> str:
    """Returns the submission's id."""
    # The name is given here too, where no configured argument or variable can override it.
    answer = _call("sbatch", "--parsable", f"--job-name={name}", str(script))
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
        "--format=%j|%i|%T|%P|%r",
    )
    columns = len(Submission._fields)
    submissions = []
    for line in answer.splitlines():
        values = line.strip().split("|", columns - 1)
        if len(values) == columns:
            submissions.append(Submission(*values))
    return sorted(submissions, key=lambda submission: (len(submission.id), submission.id))


def pending_positions() -> dict[str, int]:
    """The place of everybody's pending jobs in their partitions, from 1, by name."""
    answer = _call("squeue", "--noheader", "--all", "--states=PENDING", "--sort=-p,i", "--format=%P|%j")
    lengths: Counter[str] = Counter()
    positions = {}
    for line in answer.splitlines():
        partition, _, name = line.strip().partition("|")
        lengths[partition] += 1
        positions[name] = lengths[partition]
    return positions


def cancel(submissions: Iterable[Submission]) -> None:
    ids = [submission.id for submission in submissions]
    if ids:
        _call("scancel", *ids)


def cancel_if_pending(submission: Submission) -> None:
    _call("scancel", "--state=PENDING", submission.id)


def _call(program: str, *args: str) -> str:
    # A user's own defaults, such as SQUEUE_PARTITION, would hide our jobs from us.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}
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
