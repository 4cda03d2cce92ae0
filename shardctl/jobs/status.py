"""Looks at a run from outside, whether or not its runner is still alive. It saves nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.files import shown
from shardctl.jobs.backends.choose import backend_of
from shardctl.jobs.backends.protocol import Backend, Exited, News, Relaunch
from shardctl.jobs.ending import ending_of
from shardctl.jobs.job import Job, JobState, JobStatus
from shardctl.jobs.late_files import AWAITING_FILES, files_may_be_late
from shardctl.jobs.run import Run


class ShardStatus(NamedTuple):
    name: str
    state: JobState
    #: Its place in the queue, from 1.
    position: int | None
    reason: str
    finished_tests: int
    tests: int
    seconds: float | None
    log: str


class RunStatus(NamedTuple):
    folder: Path
    shards: list[ShardStatus]


def status_of(run_name: str | None) -> RunStatus:
    project = Project()
    run = Run.find(project, run_name)
    has_runner = run.has_runner()
    run = Run(run.folder)  # a runner may have saved its last word, and ended, since the first reading

    backend = backend_of(project, run.settings)
    _catch_up([job for job in run.jobs if not job.is_over], backend, has_runner)
    positions = backend.positions(run.jobs)
    shards = [_shard_status(job, positions.get(job.name)) for job in run.jobs_as_listed()]
    return RunStatus(run.folder, shards)


def _catch_up(jobs: Sequence[Job], backend: Backend, has_runner: bool) -> None:
    """Bring unfinished jobs up to date. What was saved of them may be stale, above all without a runner."""
    news = backend.poll([job for job in jobs if job.launched])
    for job in jobs:
        if job.name in news:
            _take_news(job, news[job.name], has_runner)
        elif job.is_marked_cancelled():
            job.status = job.cancelled_status()
        elif not (has_runner or job.launched):
            job.status = JobStatus(JobState.LOST, "the runner ended before starting it")


def _take_news(job: Job, news: News, has_runner: bool) -> None:
    if isinstance(news, Relaunch):
        job.status = JobStatus(JobState.WAITING, news.reason)
    elif isinstance(news, Exited):
        _take_exit(job, news, has_runner)
    elif news.state.is_over:
        job.status = ending_of(job, news)
        job.ended = _last_sign_of_life(job)
    else:
        job.status = news


def _take_exit(job: Job, exited: Exited, has_runner: bool) -> None:
    if not has_runner:  # a runner counts the wait for files from when it sees the end
        job.ended = job.ended or exited.time or _last_sign_of_life(job)
    if (has_runner or job.ended) and files_may_be_late(job):
        job.status = AWAITING_FILES
    else:
        job.status = ending_of(job, exited)


def _last_sign_of_life(job: Job) -> float | None:
    """Stands in for the time of an end that no runner saw."""
    if job.log_file.exists():
        return job.log_file.stat().st_mtime
    return job.started


def _shard_status(job: Job, position: int | None) -> ShardStatus:
    return ShardStatus(
        name=job.name,
        state=job.state,
        position=position,
        reason=job.reason,
        finished_tests=job.finished_tests(),
        tests=job.tests,
        seconds=job.seconds(),
        log=shown(job.log_file),
    )
