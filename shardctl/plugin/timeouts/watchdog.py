"""Ends the process if a test outlasts its limit by far, as one that hangs in C code does."""

import faulthandler
import os
from collections.abc import Callable
from functools import partial

import pytest

from shardctl.plugin.timeouts.countdown import Countdown

#: A test gets this much longer than its limit to end in good order.
_GRACE_FACTOR = 1.1
_GRACE_SECONDS = 5
#: And then the watchdog's thread gets this long to say why the process ends.
_LAST_WORD_SECONDS = 1
_STDERR = 2


def grace_of(limit: float) -> float:
    return limit * (_GRACE_FACTOR - 1) + _GRACE_SECONDS


class Watchdog:
    def __init__(self, config: pytest.Config) -> None:
        #: Each is given the failure's message, just before the process ends.
        self.listeners: list[Callable[[str], None]] = []
        self._countdown: Countdown | None = None
        self._stderr = os.dup(_STDERR)  # the real one: tests run with it captured
        config.add_cleanup(partial(os.close, self._stderr))

    def arm(self, seconds: float, message: str) -> None:
        self.disarm()
        self._countdown = Countdown(seconds, partial(self._end_process, message))
        # This one needs no Python, so it works even while the test holds the interpreter's lock.
        faulthandler.dump_traceback_later(seconds + _LAST_WORD_SECONDS, exit=True, file=self._stderr)

    def disarm(self) -> None:
        if self._countdown:
            self._countdown.cancel()
            self._countdown = None
            faulthandler.cancel_dump_traceback_later()

    def _end_process(self, message: str) -> None:
        try:
            for listener in self.listeners:
                listener(message)
            os.write(self._stderr, f"\n{message} The test did not stop, so its process ends.\n".encode())
            faulthandler.dump_traceback(self._stderr)
        finally:
            os._exit(pytest.ExitCode.TESTS_FAILED)
