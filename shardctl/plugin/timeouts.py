"""Gives tests the time limits of their list, through pytest-timeout, and enforces limits where it cannot."""

import faulthandler
import os
from typing import Any

import pytest

from shardctl.plugin.selection.selector import ShardSelector

#: pytest-timeout gets this much longer than the limit to end the test in good order.
GRACE_FACTOR = 1.1
GRACE_SECONDS = 5
_STDERR = 2


class EntryTimeouts:
    """Turns a list entry's `TIMEOUT (MINUTES)` into pytest-timeout's marker."""

    def __init__(self, selector: ShardSelector) -> None:
        self._selector = selector

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            entry = self._selector.entry_of(item)
            if entry and entry.timeout_seconds:
                item.add_marker(pytest.mark.timeout(entry.timeout_seconds), append=False)


class HardTimeouts:
    """Ends the process if a test hangs in C code, where pytest-timeout's signal handler never gets to run."""

    def __init__(self, config: pytest.Config) -> None:
        self._stderr = os.dup(_STDERR)  # the real one: tests run with it captured
        self._is_armed = False
        config.add_cleanup(lambda: os.close(self._stderr))

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, settings: Any) -> None:
        seconds = settings.timeout * GRACE_FACTOR + GRACE_SECONDS
        faulthandler.dump_traceback_later(seconds, exit=True, file=self._stderr)
        self._is_armed = True

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_cancel_timer(self) -> None:
        if self._is_armed:
            faulthandler.cancel_dump_traceback_later()
            self._is_armed = False
