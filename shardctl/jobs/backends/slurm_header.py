"""What a job asks Slurm for: the #SBATCH lines at the top of its script."""

import math
import re
from collections.abc import Iterable

from shardctl.config.settings import SlurmAccount, SlurmSettings
from shardctl.errors import ShardctlError
from shardctl.jobs.job import Job

#: An option in a line of the header, and the long names of those letters that a variable could override.
_OPTION = re.compile(r"\s(?:--(?P<name>[\w-]+)|-(?P<letter>\w))")
_LONG_NAMES = {
    "A": "account",
    "C": "constraint",
    "c": "cpus-per-task",
    "G": "gpus",
    "k": "no-kill",
    "M": "clusters",
    "m": "distribution",
    "p": "partition",
    "q": "qos",
    "S": "core-spec",
    "s": "oversubscribe",
    "t": "time",
}


def slurm_name(job: Job) -> str:
    """The name of this attempt in the queue, which no other job there has."""
    plain_name = re.sub(r"[^A-Za-z0-9_.-]", "_", job.name)
    return f"{plain_name}.{job.token}"


def sbatch_header(job: Job, settings: SlurmSettings, account: SlurmAccount) -> list[str]:
    options = {
        "job-name": slurm_name(job),
        "output": str(job.log_file).replace("%", "%%"),  # sbatch would fill in %j and the like
        "open-mode": "append",
        "nodes": job.nodes,
        "gres": _gres(job, settings),
        "time": _minutes(job.timeout),
        "partition": settings.partition,
        "segment": settings.segment,
        "account": account.account,
        "qos": account.qos,
    }
    args = [f"--{name}={_quoted(str(value))}" for name, value in options.items() if value]
    args.append("--no-requeue")  # the runner decides what is submitted again
    args += settings.args or ()
    return [_directive(arg) for arg in args]


def stated_options(job: Job, header: Iterable[str]) -> set[str]:
    """The long names of the options that a job does not leave open."""
    stated = set()
    for option in _OPTION.finditer("\n".join(header)):
        stated.add(option["name"] or _LONG_NAMES.get(option["letter"], option["letter"]))
    if job.gpus == 0:  # which no line says
        stated.add("gres")
    return stated


def _gres(job: Job, settings: SlurmSettings) -> str | None:
    """The GPUs of each node. A job that does not say takes one where a kind of GPU is configured."""
    if job.gpus is not None:
        per_node = job.gpus // job.nodes
    elif settings.gres is not None:
        per_node = 1
    else:
        per_node = 0
    if not per_node:
        return None
    return f"{settings.gres or 'gpu'}:{per_node}"


def _minutes(seconds: float | None) -> int | None:
    if not seconds:
        return None
    return math.ceil(seconds / 60)


def _quoted(value: str) -> str:
    """By sbatch's rules, which are not the shell's."""
    if re.fullmatch(r"[\w@%+=:,./-]+", value):
        return value
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def _directive(arg: str) -> str:
    if "\n" in arg or "\r" in arg:
        raise ShardctlError(f"an sbatch argument cannot hold a line break: {arg!r}")
    return f"#SBATCH {arg}"
