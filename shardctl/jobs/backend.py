"""What the runner needs from a place that runs jobs."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from shardctl.jobs.run import Job

ENDED = "ended"


class Seen(NamedTuple):
    #: waiting, running, ended (its exit code and results tell how), cancelled, timed out or lost.
    state: str
    reason: str = ""
    #: It did not get its chance, and should be launched again.
    again: bool = False


class Backend(Protocol):
    def check(self, job: Job) -> None:
        """Refuse a job that could never start."""

    def header(self, job: Job) -> list[str]:
        """Lines for the top of the job's script."""

    def obstacle(self, job: Job) -> str | None:
        """Why the job cannot be launched now. With None, `launch` must follow."""

    def launch(self, job: Job) -> bool:
        """Start the job's script, and set its handle. False if it is to be tried again."""

    def poll(self, jobs: Sequence[Job]) -> dict[str, Seen]:
        """News of launched jobs, by name. A job of which nothing is known may be left out."""

    def stop(self, jobs: Sequence[Job]) -> None:
        """End these jobs, and everything that they started."""

    def clean_up(self, job: Job) -> None:
        """Free what a job that has ended still holds."""

    def enforces(self, timeout: float) -> bool:
        """Whether it ends a job at this time-out by itself."""

    def positions(self, jobs: Sequence[Job]) -> dict[str, int]:
        """The place of waiting jobs in their queue, from 1."""
