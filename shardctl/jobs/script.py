"""The bash script of a job, which is the same here and on Slurm."""

from collections.abc import Sequence
from pathlib import Path

from shardctl import masking
from shardctl.config.project import Project
from shardctl.files import read_text, write_atomic
from shardctl.jobs.run import Job
from shardctl.results.load import EXIT_STATUS
from shardctl.shell import quote

_DRAIN = 'exec >&- 2>&-; for _ in {1..50}; do kill -0 "$hider" || break; sleep 0.1; done'


def _masker(job: Job) -> Path:
    """A copy of the masking module. It reads the values from the environment, so no file holds them."""
    return job.folder / "masking.py"


def job_script(project: Project, job: Job, fail_fast: bool, header: Sequence[str]) -> str:
    secrets = project.secrets.names
    lines = [
        "#!/bin/bash",
        *header,
        f"[ ! -e {quote(str(job.file('cancel')))} ] || exit 130",
        f"cd {quote(str(project.cwd))} || exit 2",
        "trap 'exit 130' INT TERM",
        f"export SHARDCTL_RUN={quote(job.folder.parents[1].name)} SHARDCTL_ATTEMPT={job.attempt}",
    ]
    if secrets:
        masker = f"python3 -I {quote(str(_masker(job)))} {' '.join(secrets)}"
        lines += [f"exec > >(trap '' INT TERM; exec {masker}) 2>&1", "hider=$!"]
    lines.append("status=0")
    run = 'eval "$pytestCommand" || { code=$?; status=$((code > status ? code : status)); }'
    for export in job.commands:
        lines += [export, f'[ "$status" != 0 ] || {run}' if fail_fast and len(job.commands) > 1 else run]
    if secrets:
        lines.append(_DRAIN)
    lines += [
        f'[ ! -d {quote(str(job.results))} ] || echo "$status" > {quote(str(job.results / EXIT_STATUS))}',
        f'echo "$status" > {quote(str(job.file("exit")))}',
        'exit "$status"',
    ]
    return "\n".join(lines) + "\n"


def write_job_files(project: Project, job: Job, fail_fast: bool, header: Sequence[str]) -> None:
    if project.secrets.names:
        write_atomic(_masker(job), read_text(Path(masking.__file__)))
    write_atomic(job.file("sh"), job_script(project, job, fail_fast, header))
