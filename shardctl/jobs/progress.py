"""How whoever started a run hears of it while it goes on."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from shardctl.jobs.job import Job
from shardctl.jobs.run import Run
from shardctl.results.following import Follower


class JobProgress(NamedTuple):
    job: Job
    finished_tests: int
    failed_tests: Sequence[str]


class Progress(NamedTuple):
    #: As people read them. Of a rerun, only those that run again.
    jobs: Sequence[JobProgress]
    seconds: float

    @property
    def tests(self) -> int:
        return sum(one.job.tests for one in self.jobs)

    @property
    def finished_tests(self) -> int:
        return sum(one.finished_tests for one in self.jobs)

    @property
    def finished_jobs(self) -> int:
        return sum(one.job.is_over for one in self.jobs)

    @property
    def failed_tests(self) -> list[str]:
        return [test for one in self.jobs for test in one.failed_tests]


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
        self._began = time.monotonic()
        self._due = self._began + watcher.progress_interval
        #: Both by a job's name and attempt. The records of an ended attempt stay the same.
        self._followers: dict[tuple[str, int], Follower] = {}
        self._final: dict[tuple[str, int], JobProgress] = {}

    def report_if_due(self, jobs: Sequence[Job]) -> None:
        """`jobs` are those that the runner is seeing through."""
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + self._watcher.progress_interval
        names = {job.name for job in jobs}
        progress = [self._progress_of(job) for job in self._run.jobs_as_listed() if job.name in names]
        self._watcher.progressed(Progress(progress, seconds=now - self._began))

    def _progress_of(self, job: Job) -> JobProgress:
        attempt = job.name, job.attempt
        if attempt in self._final:
            return self._final[attempt]
        if not (job.started or job.is_over):
            return JobProgress(job, finished_tests=0, failed_tests=())
        follower = self._followers.setdefault(attempt, Follower(job.results_folder))
        follower.look()
        progress = JobProgress(job, len(follower.finished), list(follower.failed))
        if job.is_over:
            self._final[attempt] = progress
            del self._followers[attempt]
        return progress
