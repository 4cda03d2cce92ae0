"""Holds each try of a test to its limit, which its set-up, call and teardown share.

Timers run only inside those three, so that none fires in pytest's own code, in a post-mortem debugger, or
while a plugin waits to retry. After a failure, the teardown gets the whole limit anew.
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

    @property
    def message(self) -> str:
        """`results.result` knows a time-out by these words."""
        return f"Timeout (>{self.seconds:g}s) from shardctl."


LIMIT = pytest.StashKey[Limit]()
_HAS_BEGUN = pytest.StashKey[bool]()


class Phases:
    NAME = "shardctl-timed-phases"

    def __init__(self, watchdog: Watchdog) -> None:
        self._watchdog = watchdog
        self._alarm = Alarm()
        #: By `clock`, the moment from which the running try's time counts.
        self._began = 0.0
        self._is_debugged = "pydevd" in sys.modules  # PyCharm's debugger, and VS Code's

    def watch(self, limit: Limit, seconds_left: float) -> None:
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
        self._began = clock()
        limit = item.stash.get(LIMIT, None)
        if limit and limit.settings and _HAS_BEGUN in item.stash:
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
        self._began = clock()

    def _timed(self, item: pytest.Item) -> Generator[None]:
        limit = item.stash.get(LIMIT, None)
        if limit is None or self._is_debugged:
            return (yield)
        seconds_left = max(self._began + limit.seconds - clock(), 0)
        with ExitStack() as timers:
            timers.callback(self.stop)
            self.watch(limit, seconds_left)
            if limit.settings is None:
                timers.enter_context(self._alarm.set_for(seconds_left, limit.message))
            try:
                return (yield)
            except BaseException:  # pytest_exception_interact does not hear of an expected failure
                self._began = clock()
                raise
