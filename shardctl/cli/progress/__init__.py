"""Shows a run while it goes on: `live` on a terminal, and as plain `lines` anywhere else."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from shardctl.cli.progress.lines import ProgressLines
from shardctl.cli.progress.live import LiveProgress
from shardctl.cli.progress.screen import Screen, can_redraw
from shardctl.jobs.progress import Watcher


@contextmanager
def watching() -> Iterator[Watcher]:
    """However the run ends, nothing of the live display is left."""
    if not can_redraw():
        yield ProgressLines()
        return
    screen = Screen()
    before = signal.signal(signal.SIGCONT, lambda _number, _frame: screen.forget())  # after Ctrl-Z
    try:
        yield LiveProgress(screen)
    finally:
        screen.draw([])
        signal.signal(signal.SIGCONT, before)
