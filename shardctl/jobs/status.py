"""Looks at a run from outside, whether or not its runner is still alive."""

import time
from typing import NamedTuple

from shardctl.files import shown
from shardctl.jobs.backend import Backend
from shardctl.jobs.run import CANCELLED, LOST, RUNNING, WAITING, Run
from shardctl.jobs.runner import outcome


class ShardStatus(NamedTuple):
    name: str
    state: str
    position: int | None
    reason: str
    finished_tests: int
    tests: int
    seconds: float | None
    log: str


def status(run: Run, backend: Backend) -> list[ShardStatus]:
    has_runner = run.has_runner()
    run = Run(run.folder)  # a runner that has just ended has written its last word
    active = [job for job in run.jobs if not job.is_over]
    news = backend.poll([job for job in active if job.launched])
    for job in active:
        if (seen := news.get(job.name)) and seen.state in (WAITING, RUNNING):
            job.state, job.reason = seen.state, seen.reason
        elif seen:
            job.state, job.reason = outcome(job, seen)
            job.ended = job.file("log").stat().st_mtime if job.file("log").exists() else job.started
        elif job.file("cancel").exists():
            job.state, job.reason = CANCELLED, job.file("cancel").read_text()
        elif not (has_runner or job.launched):
            job.state, job.reason = LOST, "the runner ended before starting it"
    positions = backend.positions(run.jobs)
    return [
        ShardStatus(
            job.name,
            job.state,
            positions.get(job.name),
            job.reason,
            job.finished_tests(),
            job.tests,
            job.started and (job.ended or time.time()) - job.started,
            shown(job.file("log")),
        )
        for job in sorted(run.jobs, key=lambda job: (job.plan, job.group))
    ]
