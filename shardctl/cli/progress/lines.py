"""Progress for a log: a line for each change of a job, and now and then one for the whole run."""

from shardctl.cli import output
from shardctl.errors import count
from shardctl.jobs.job import Job
from shardctl.jobs.progress import Progress
from shardctl.jobs.run import Run
from shardctl.timespans import show_span


class ProgressLines:
    progress_interval: float = 60

    def note(self, message: str) -> None:
        output.note(message)

    def run_began(self, run: Run) -> None:
        self.note(f"run {run.name}")

    def job_changed(self, job: Job) -> None:
        line = f"{job.name}: {job.state}"
        seconds = job.seconds()
        if job.is_over and seconds is not None:
            line += f" in {show_span(seconds)}"
        if job.reason:
            line += f" ({job.reason})"
        self.note(line)

    def progressed(self, progress: Progress) -> None:
        self.note(totals(progress))


def totals(progress: Progress) -> str:
    """Such as `30 of 40 tests, 2 failed, 1 of 4 shards done after 12.5s`."""
    parts = [f"{progress.finished_tests:,} of {count(progress.tests, 'test')}"]
    if failed := progress.failed_tests:
        parts.append(f"{len(failed):,} failed")
    parts.append(f"{progress.finished_jobs:,} of {count(len(progress.jobs), 'shard')} done")
    return f"{', '.join(parts)} after {show_span(progress.seconds)}"
