"""Loaded with `-p` into a child. It leaves the terminal and all files to the parent, and reports to it."""

import os
import pickle
import signal
import warnings
from _thread import start_new_thread
from collections.abc import Generator
from multiprocessing.connection import Connection
from pathlib import Path
from time import sleep

import pytest

from shardctl.plugin import internals
from shardctl.plugin.isolation.messages import (
    CHILD,
    ERRAND_OPTION,
    Broke,
    Errand,
    Event,
    Finished,
    Logged,
    TryBegan,
    Warned,
)

_PARENT_CHECK_SECONDS = 0.5
_PLAIN_TYPES = (str, bytes, int, float, bool, type(None))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(ERRAND_OPTION, help="how a shard tells its child process which test to run")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    pipe, parent, file = config.getoption(ERRAND_OPTION).split(":", 2)
    start_new_thread(_end_with_parent, (int(parent),))
    errand: Errand = pickle.loads(Path(file).read_bytes())
    durations = Path(file).with_name("durations.json")
    durations.write_text('{"unused": 1}')  # pytest-split prints a complaint about an empty one
    internals.PytestOptions(config).leave_files_to_parent(errand.basetemp, str(durations))
    if errand.worker_input is not None:
        internals.act_as_worker(config, errand.worker_input)
    os.set_inheritable(int(pipe), False)
    config.pluginmanager.register(Child(config, errand, Connection(int(pipe), readable=False)), CHILD)
    return (yield)


def _end_with_parent(parent: int) -> None:
    """A parent that is killed has no time to end its child."""
    while os.getppid() == parent:
        sleep(_PARENT_CHECK_SECONDS)
    os.killpg(0, signal.SIGKILL)


def _plain(value: object) -> object:
    """Tests and plugins put objects into reports that the parent may be unable to load. Those become text."""
    if type(value) in _PLAIN_TYPES:
        return value
    if isinstance(value, dict):
        return {_plain(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_plain(member) for member in value]
    if isinstance(value, tuple):
        return tuple(_plain(member) for member in value)
    return f"{value!s}"


class Child:
    def __init__(self, config: pytest.Config, errand: Errand, pipe: Connection) -> None:
        self.errand = errand
        self._config = config
        self._pipe = pipe
        self._pid = os.getpid()
        self._terminal: internals.TerminalSwitch | None = None

    def _send(self, event: Event) -> None:
        if os.getpid() == self._pid:  # not from a fork that a test has let run on
            self._pipe.send(event)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        internals.leave_coverage_report_to_parent(self._config)
        self._terminal = internals.TerminalSwitch(self._config)
        self._terminal.turn_off()

    def _with_terminal(self) -> Generator[None, object, object]:
        """For live logs, dumps of stacks and the debugger. The rest is for the parent to print."""
        assert self._terminal
        with self._terminal.turned_on():
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> Generator[None, object, object]:
        self._send(TryBegan())
        return (yield from self._with_terminal())

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        return (yield from self._with_terminal())

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self) -> Generator[None, object, object]:
        return (yield from self._with_terminal())

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_exception_interact(self) -> Generator[None, object, object]:
        return (yield from self._with_terminal())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, object, object]:
        answer = yield
        self._send(Finished())
        return answer

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        data = self._config.hook.pytest_report_to_serializable(config=self._config, report=report)
        self._send(Logged({name: _plain(value) for name, value in data.items()}))

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, when: str) -> None:
        if when == "runtest":  # the parent has had the others itself
            category = warning_message.category
            text, file, line = str(warning_message.message), warning_message.filename, warning_message.lineno
            self._send(Warned(category.__module__, category.__name__, text, file, line))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._send(Broke(report.longreprtext))

    def pytest_internalerror(self, excrepr: object) -> None:
        self._send(Broke(str(excrepr)))
