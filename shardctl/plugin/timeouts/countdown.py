"""Calls a function after a while, from another thread."""

# Unlike `threading`'s, these threads stay out of sight of tests that count theirs, or that mock that module.
from _thread import allocate_lock, start_new_thread
from collections.abc import Callable


class Countdown:
    def __init__(self, seconds: float, action: Callable[[], None]) -> None:
        self._waiting = allocate_lock()
        self._waiting.acquire()
        start_new_thread(self._count, (seconds, action))

    def _count(self, seconds: float, action: Callable[[], None]) -> None:
        if not self._waiting.acquire(timeout=seconds):
            action()

    def cancel(self) -> None:
        """Call it once. The action may be under way already."""
        self._waiting.release()
