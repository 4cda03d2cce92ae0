"""Calls Slurm's commands, and sorts their refusals and waiting reasons by what to do about them."""

import os
import re
import subprocess

from shardctl.errors import ShardctlError

CALL_SECONDS = 120
_AUTHENTICATION = r"(?i)authenticat|munge|credential"
_PASSING = (
    r"(?i)timed out|unable to contact|temporarily|zero bytes|connection (?:failure|refused|reset)"
    r"|transport endpoint|standby mode|try again"
)
#: Limits on a group, an account or a user: other jobs fill them, and another choice may have room.
FULL = (
    r"(?:QOS|Assoc)(?:Grp|MaxJobs|MaxSubmit|JobLimit|ResourceLimit|UsageThreshold)|Max\w+Per(?:User|Account)"
)
#: Reasons for waiting that no wait can cure.
NEVER = (
    r"Partition(?:Config|TimeLimit|NodeLimit)|BadConstraints|DependencyNeverSatisfied|Invalid(?:Account|QOS)"
    r"|(?:Account|QOS)NotAllowed|Max\w+Per(?:Job|Node)|QOSMin|launch failed requeued held"
)


class PassingFault(ShardctlError):
    """Worth another try."""


class Full(ShardctlError):
    """The account or QoS takes no more jobs for now."""


def call(*words: str) -> str:
    try:
        done = subprocess.run(
            words,
            # A user's own defaults, such as SQUEUE_PARTITION, would hide our jobs from us.
            env={
                name: value
                for name, value in os.environ.items()
                if not name.startswith(("SQUEUE_", "SCANCEL_"))
            },
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=CALL_SECONDS,
            start_new_session=True,  # Ctrl-C must not cut a submission in half
        )
    except FileNotFoundError:
        raise ShardctlError(
            f"{words[0]} is not on PATH. --on slurm needs a host that can submit jobs."
        ) from None
    except subprocess.TimeoutExpired:
        raise PassingFault(f"{words[0]} gave no answer in {CALL_SECONDS} seconds") from None
    if done.returncode == 0:
        return done.stdout
    message = " ".join(done.stderr.split()) or f"{words[0]} exited {done.returncode}"
    if re.search(_AUTHENTICATION, message):
        raise ShardctlError(
            f"Slurm refused authentication, which no retry cures: {message}\n"
            "Check munge, and that SLURM_CONF names the current controller."
        )
    if re.search(FULL, message):
        raise Full(message)
    if re.search(_PASSING, message):
        raise PassingFault(message)
    raise ShardctlError(f"Slurm refused the request: {message}")
