"""Fails the running test when its time is up, in a run without pytest-timeout.

A thread sends a signal that hardly anyone uses, so a test or a conftest may have alarms of its own. But no
thread runs beside code that holds the interpreter's lock, as a regular expression does. So SIGALRM is set as
well, if it is free. Whichever comes first fails the test.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType

import pytest

from shardctl.plugin.clocks import clock
from shardctl.plugin.timeouts.countdown import Countdown

#: A timer of zero would be no timer.
_SOONEST = 0.001


class Alarm:
    def __init__(self) -> None:
        #: What the test is to fail with. None while no alarm is set.
        self._message: str | None = None
        #: By `clock`. A signal that comes sooner is a late one of the alarm before.
        self._due = 0.0

    @contextmanager
    def set_for(self, seconds: float, message: str) -> Iterator[None]:
        with ExitStack() as undo:
            # Otherwise Python cannot handle a signal, and only the watchdog is left.
            if hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
                self._due = clock() + seconds - _SOONEST
                self._message = message
                self._start(max(seconds, _SOONEST), undo)
            try:
                yield
            finally:
                self.silence()

    def silence(self) -> None:
        self._message = None

    def _start(self, seconds: float, undo: ExitStack) -> None:
        # This handler is never removed, since a signal that is on its way would then end the process.
        signal.signal(signal.SIGVTALRM, self._ring)
        send = partial(signal.pthread_kill, threading.get_ident(), signal.SIGVTALRM)
        undo.callback(Countdown(seconds, send).cancel)
        is_unhandled = signal.getsignal(signal.SIGALRM) in (signal.SIG_DFL, self._ring)
        if is_unhandled and not any(signal.getitimer(signal.ITIMER_REAL)):
            signal.signal(signal.SIGALRM, self._ring)
            signal.setitimer(signal.ITIMER_REAL, seconds)
            undo.callback(self._free_sigalrm)

    def _free_sigalrm(self) -> None:
        if signal.getsignal(signal.SIGALRM) == self._ring:  # or else someone has taken it over
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)

    def _ring(self, number: int, frame: FrameType | None) -> None:
        __tracebackhide__ = True
        message = self._message
        if message and clock() >= self._due:
            self.silence()
            pytest.fail(message)
