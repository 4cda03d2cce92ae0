"""Ends a test that hangs in C code, where pytest-timeout's signal handler never gets to run."""

import faulthandler
import os
from typing import Any

import pytest

GRACE_SECONDS = 5


class HardTimeouts:
    def __init__(self, config: pytest.Config) -> None:
        self._stderr = os.dup(2)  # the real one: tests run with it captured
        self._armed = False
        config.add_cleanup(lambda: os.close(self._stderr))

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, settings: Any) -> None:
        faulthandler.dump_traceback_later(
            settings.timeout * 1.1 + GRACE_SECONDS, exit=True, file=self._stderr
        )
        self._armed = True

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_cancel_timer(self) -> None:
        if self._armed:
            faulthandler.cancel_dump_traceback_later()
            self._armed = False
