"""Holds each try of a test to its limit, which its set-up, call and teardown share.

Timers run only inside those three, so that none fires in pytest's own code, in a post-mortem debugger, or
while a plugin waits to retry. After a failure, the teardown gets the whole limit anew.

A test can catch or ignore what a timer does to it. So the clock is also read when each phase ends.
"""

import sys
from collections.abc import Generator
from contextlib import ExitStack
from typing import Any, NamedTuple

import pytest

from shardctl.plugin.clocks import clock
from shardctl.plugin.timeouts.alarm import Alarm
from shardctl.plugin.timeouts.watchdog import Watchdog, grace_of


class Limit(NamedTuple):
    seconds: float
    #: pytest-timeout's settings, if it is the one to fail the test.
    settings: Any = None
    #: It comes from a list or a stage. pytest-timeout's own limits are no stricter than that plugin.
    is_ours: bool = True

    @property
    def message(self) -> str:
        """`results.result` knows a time-out by these words."""
        return f"Timeout (>{self.seconds:g}s) from shardctl."


LIMIT = pytest.StashKey[Limit]()
_HAS_BEGUN = pytest.StashKey[bool]()


def _is_own_outcome(error: BaseException) -> bool:
    """Whether it is how the test itself ended, and neither a time-out nor the end of the run."""
    if isinstance(error, pytest.fail.Exception):
        return not str(error).startswith("Timeout ")
    return not isinstance(error, KeyboardInterrupt | pytest.exit.Exception)


class Phases:
    NAME = "shardctl-timed-phases"

    def __init__(self, watchdog: Watchdog) -> None:
        self._watchdog = watchdog
        self._alarm = Alarm()
        #: By `clock`, the moment from which the running try's time counts.
        self._began = 0.0
        #: The limit of the running call, if pytest-timeout leaves its set-up and teardown out.
        self._of_call: Limit | None = None
        self._is_debugged = "pydevd" in sys.modules  # PyCharm's debugger, and VS Code's

    def begin(self) -> None:
        self._began = clock()

    def begin_call(self, limit: Limit) -> None:
        """For a limit on the test's function alone."""
        self.begin()
        self._of_call = limit
        self._watch(limit, limit.seconds)

    def _watch(self, limit: Limit, seconds_left: float) -> None:
        if not self._is_debugged:
            self._watchdog.arm(seconds_left + grace_of(limit.seconds), limit.message)

    def stop(self) -> None:
        self._alarm.silence()
        self._watchdog.disarm()

    def stop_for_good(self) -> None:
        self._is_debugged = True
        self.stop()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        limit = item.stash.get(LIMIT, None)
        if limit is None or limit.settings is None:  # or else the time counts from that plugin's timer
            self.begin()
        elif _HAS_BEGUN in item.stash:
            # pytest-timeout stops its timer at the first failure, and would let a retry hang.
            item.config.hook.pytest_timeout_cancel_timer(item=item)
            item.config.hook.pytest_timeout_set_timer(item=item, settings=limit.settings)
        item.stash[_HAS_BEGUN] = True
        return (yield from self._timed(item))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        return (yield from self._timed(item))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        return (yield from self._timed(item))

    def pytest_exception_interact(self) -> None:
        self.begin()

    def _timed(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        try:
            yield from self._under_timers(item)
        except BaseException as error:
            if _is_own_outcome(error):
                self._fail_if_late(item)
            self.begin()  # pytest_exception_interact does not hear of an expected failure
            raise
        else:
            self._fail_if_late(item)
        finally:
            self._of_call = None

    def _fail_if_late(self, item: pytest.Item) -> None:
        __tracebackhide__ = True
        limit = item.stash.get(LIMIT, self._of_call)
        if limit and limit.is_ours and not self._is_debugged and clock() >= self._began + limit.seconds:
            self.begin()
            pytest.fail(limit.message)

    def _under_timers(self, item: pytest.Item) -> Generator[None]:
        limit = item.stash.get(LIMIT, None)
        if limit is None or self._is_debugged:
            return (yield)
        seconds_left = max(self._began + limit.seconds - clock(), 0)
        with ExitStack() as timers:
            timers.callback(self.stop)
            self._watch(limit, seconds_left)
            if limit.settings is None:
                timers.enter_context(self._alarm.set_for(seconds_left, limit.message))
            return (yield)
