"""Cancels jobs, from their runner or from any other process."""

from collections.abc import Sequence

from shardctl.config.project import Project
from shardctl.files import write_atomic
from shardctl.jobs.backends.choose import backend_of
from shardctl.jobs.backends.protocol import Backend
from shardctl.jobs.job import Job
from shardctl.jobs.run import Run


def cancel_jobs(backend: Backend, jobs: Sequence[Job], reason: str) -> None:
    """A script looks for the mark first, so a job that is being launched just now never starts."""
    for job in jobs:
        if not job.is_marked_cancelled():
            write_atomic(job.cancel_file, reason)
    # A job that has only a handle may have been accepted, though its launch seemed to fail.
    backend.stop([job for job in jobs if job.launched or job.handle])


def cancel_shards(run_name: str | None, shard_names: Sequence[str]) -> list[Job]:
    """Cancel these shards of a run or, without names, all. Returns those that had not ended by themselves."""
    project = Project()
    run = Run.find(project, run_name)
    jobs = run.jobs
    if shard_names:
        jobs = [run.job(name) for name in shard_names]
    unfinished = [job for job in jobs if not job.is_over and job.exit_code() is None]
    cancel_jobs(backend_of(project, run.settings), unfinished, "by `shardctl cancel`")
    return unfinished
