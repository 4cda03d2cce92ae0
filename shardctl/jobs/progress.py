"""How whoever started a run hears of it while it goes on."""

import time
from typing import NamedTuple, Protocol

from shardctl.jobs.job import Job
from shardctl.jobs.run import Run


class Progress(NamedTuple):
    finished_tests: int
    tests: int
    finished_jobs: int
    jobs: int


class Watcher(Protocol):
    #: The seconds between two calls of `progressed`.
    progress_interval: float

    def note(self, message: str) -> None:
        """Something to know about a split, before any job starts."""

    def run_began(self, run: Run) -> None:
        """The run has its folder, and its jobs are about to start."""

    def job_changed(self, job: Job) -> None:
        """It was launched, or has another state or reason."""

    def progressed(self, progress: Progress) -> None:
        """How far the whole run has got."""


class ProgressTimer:
    """Tells a watcher the run's progress, as often as it wants to hear."""

    def __init__(self, run: Run, watcher: Watcher) -> None:
        self._run = run
        self._watcher = watcher
        self._due = time.monotonic() + watcher.progress_interval
        #: By `Job.token`. Counting tests means reading records, and those of an ended attempt stay the same.
        self._final_counts: dict[str, int] = {}

    def report_if_due(self) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self._watcher.progress_interval
        jobs = self._run.jobs
        progress = Progress(
            finished_tests=sum(self._finished_tests(job) for job in jobs),
            tests=sum(job.tests for job in jobs),
            finished_jobs=sum(job.is_over for job in jobs),
            jobs=len(jobs),
        )
        self._watcher.progressed(progress)

    def _finished_tests(self, job: Job) -> int:
        if not job.is_over:
            return job.finished_tests()
        if job.token not in self._final_counts:
            self._final_counts[job.token] = job.finished_tests()
        return self._final_counts[job.token]
