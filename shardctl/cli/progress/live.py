"""Progress for a terminal: a line for each job that has ended, and below those a display of the others."""

from shardctl.cli.progress.lines import ProgressLines, totals
from shardctl.cli.progress.screen import Screen
from shardctl.jobs.job import Job, JobState
from shardctl.jobs.progress import JobProgress, Progress
from shardctl.text import aligned
from shardctl.timespans import show_span

_BAR_WIDTH = 20
#: A narrower terminal needs the room for the figures.
_COLUMNS_FOR_BARS = 70
_MAX_JOBS = 16
_MAX_FAILURES = 3


class LiveProgress(ProgressLines):
    progress_interval: float = 0.2

    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    def note(self, message: str) -> None:
        self._screen.draw([])
        super().note(message)

    def job_changed(self, job: Job) -> None:
        if job.is_over:
            super().job_changed(job)

    def progressed(self, progress: Progress) -> None:
        """On a low terminal the totals stay, and then the failures."""
        size = self._screen.size()
        failures = [f"failed: {test}" for test in progress.failed_tests[:_MAX_FAILURES]]
        room = min(_MAX_JOBS, size.lines - len(failures) - 2)
        jobs = _job_lines(progress, room, with_bars=size.columns >= _COLUMNS_FOR_BARS)
        self._screen.draw([*jobs, *failures, totals(progress)])


def _job_lines(progress: Progress, room: int, with_bars: bool) -> list[str]:
    unfinished = [one for one in progress.jobs if not one.job.is_over]
    unfinished.sort(key=lambda one: one.job.state is not JobState.RUNNING)
    shown = unfinished
    if len(unfinished) > room:
        shown = unfinished[: max(0, room - 1)]
    lines = aligned([_cells(one, with_bars) for one in shown])
    if len(shown) < len(unfinished):
        lines.append(f"... and {len(unfinished) - len(shown):,} more")
    return lines


def _cells(progress: JobProgress, with_bar: bool) -> list[str]:
    job = progress.job
    cells = [job.name]
    if with_bar:
        done = min(_BAR_WIDTH, _BAR_WIDTH * progress.finished_tests // max(job.tests, 1))
        cells.append(f"[{'#' * done:{_BAR_WIDTH}}]")
    seconds = job.seconds()
    remarks = [job.state if seconds is None else show_span(seconds)]
    if progress.failed_tests:
        remarks.append(f"{len(progress.failed_tests):,} failed")
    if job.reason:
        remarks.append(job.reason)
    return [*cells, f"{progress.finished_tests:,}/{job.tests:,}", ", ".join(remarks)]
