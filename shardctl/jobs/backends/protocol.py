"""What the runner needs from a place that runs jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from shardctl.jobs.job import Job, JobStatus


@dataclass(frozen=True)
class Exited:
    """The job's script is gone. Only its exit code and its records can tell how it went."""

    #: What to say if it has left no exit code of its own.
    reason: str = ""
    #: When it ended, if the backend knows.
    time: float | None = None


@dataclass(frozen=True)
class Relaunch:
    """The job never got its chance. A backend says this only of a job that it launched itself."""

    reason: str


#: What a backend knows of a launched job. A status says that it waits or runs, or how the backend ended it.
News = JobStatus | Exited | Relaunch


class Backend(Protocol):
    """`poll`, `stop` and `positions` must also work on jobs that another process launched."""

    def check(self, job: Job) -> None:
        """Refuse a job that could never start."""

    def header(self, job: Job) -> list[str]:
        """Lines for the top of the job's script."""

    def obstacle(self, job: Job) -> str | None:
        """Why the job cannot be launched now. None reserves what it needs, so `launch` must follow."""

    def launch(self, job: Job) -> bool:
        """Start the job's script, and set its handle and its status. False if it is to be tried again."""

    def poll(self, jobs: Sequence[Job]) -> dict[str, News]:
        """News of launched jobs, by name. A job of which nothing is known may be left out."""

    def stop(self, jobs: Sequence[Job]) -> None:
        """End these jobs, and everything that they started."""

    def clean_up(self, job: Job) -> None:
        """Free what a job that has ended still holds."""

    def enforces(self, timeout: float) -> bool:
        """Whether it ends a job at this time-out by itself."""

    def positions(self, jobs: Sequence[Job]) -> dict[str, int]:
        """The place of waiting jobs in their queue, from 1, by name."""
