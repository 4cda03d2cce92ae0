"""Starts a child and sees it end.

The child has a session of its own. So Ctrl-C reaches it only once, through the parent, and whatever it leaves
running can be ended with it.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import pytest

from shardctl.plugin.clocks import clock
from shardctl.plugin.isolation.messages import ERRAND_OPTION, Event, Finished, TryBegan
from shardctl.suite.loading import SHARDCTL

_CHILD_PLUGIN = "shardctl.plugin.isolation.child"
#: An empty value turns each of these off. They concern the shard, which the parent has checked and records.
_PARENTS_OPTIONS = ("--shardctl-expect=", "--shardctl-only=", "--shardctl-record=")
_POLL_SECONDS = 0.05


class Ending(NamedTuple):
    """All that is known of a child that has ended."""

    events: list[Event]
    #: Negative for a signal, as `subprocess` has it.
    status: int
    #: The parent gave up on it while it was starting or exiting.
    was_stuck: bool
    #: From its start, and from that of the test's last try, if one has begun.
    seconds: float
    seconds_in_try: float

    @property
    def has_begun(self) -> bool:
        return any(isinstance(event, TryBegan) for event in self.events)

    @property
    def has_finished(self) -> bool:
        return any(isinstance(event, Finished) for event in self.events)


def _pytest_program(args: list[str]) -> list[str]:
    """As this pytest was started, with Python's options and a wrapper such as `coverage run -m`."""
    start = len(sys.orig_argv) - len(args)
    program = sys.orig_argv[1:start]
    if sys.orig_argv[start:] == args and program and Path(program[-1]).name in ("pytest", "py.test"):
        return [sys.executable, *program]
    path = [str(folder) for folder in sys.path]  # an xdist worker, or a program that calls pytest.main()
    return [
        sys.executable,
        "-c",
        f"import sys; sys.path[:] = {path!r}; import pytest; sys.exit(pytest.main())",
    ]


def _loading_args(config: pytest.Config) -> list[str]:
    """The child's plugin comes after shardctl's own, or pytest warns that this was imported too early."""
    args = ["-p", _CHILD_PLUGIN]
    if config.pluginmanager.has_plugin(SHARDCTL.module):  # a variable or a conftest names it, which is later
        return ["-p", SHARDCTL.module, *args]
    return args


def _command(config: pytest.Config, errand_option: str) -> list[str]:
    args = list(config.invocation_params.args)
    end_of_options = [*args, "--"].index("--")
    added = [*_loading_args(config), *_PARENTS_OPTIONS, errand_option]
    return [*_pytest_program(args), *args[:end_of_options], *added, *args[end_of_options:]]


class ChildProcess:
    def __init__(self, config: pytest.Config, errand_file: Path, env: Mapping[str, str]) -> None:
        self._pipe, childs_end = Pipe(duplex=False)
        with childs_end:
            self._process = subprocess.Popen(
                _command(config, f"{ERRAND_OPTION}={childs_end.fileno()}:{os.getpid()}:{errand_file}"),
                cwd=config.invocation_params.dir,
                env=env,
                pass_fds=[childs_end.fileno()],
                start_new_session=True,
            )
        self._events: list[Event] = []
        self._started = clock()
        #: By `clock`: when its last try began, and since when it has been starting or exiting.
        self._try_began = self._started
        self._outside_test_since: float | None = self._started

    def wait(self, patience: float) -> Ending:
        """`patience`: the seconds that it may take to start, and to exit. It times its test itself."""
        with self._pipe, self._passing_on_signals():
            try:
                was_stuck = not self._follow(patience)
            finally:
                self._signal(signal.SIGKILL)
                status = self._process.wait()
        now = clock()
        return Ending(self._events, status, was_stuck, now - self._started, now - self._try_began)

    def _follow(self, patience: float) -> bool:
        """False if the patience ran out."""
        while self._process.poll() is None:
            if self._outside_test_since is not None and clock() - self._outside_test_since > patience:
                return False
            if self._pipe.closed:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_POLL_SECONDS)
            else:
                self._receive(self._pipe)
        if not self._pipe.closed:
            self._receive(self._pipe)
        return True

    def _receive(self, pipe: Connection) -> None:
        try:
            while pipe.poll(_POLL_SECONDS):
                self._note(pipe.recv())
        except (EOFError, OSError):  # the latter if it died within a message
            pipe.close()

    def _note(self, event: Event) -> None:
        self._events.append(event)
        if isinstance(event, TryBegan):
            self._try_began = clock()
            self._outside_test_since = None
        elif isinstance(event, Finished):
            self._outside_test_since = clock()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a dead group
            os.killpg(self._process.pid, number)

    @contextmanager
    def _passing_on_signals(self) -> Iterator[None]:
        """The parent reacts to a signal only when the child has, which may have fixtures to tear down."""
        received = []

        def pass_on(number: int, frame: FrameType | None) -> None:
            received.append(number)
            self._signal(number)

        handlers = {}
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    handlers[number] = signal.signal(number, pass_on)
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if received:
            signal.raise_signal(received[-1])
