"""Keeps one exclusive resource, such as a model on a GPU, warm between tests.

A key says which resource a test needs. The running one stays until a test needs another, it is found dead,
or the session ends. Before it stops, the fixtures that hold it are ended (see `holders`).
"""

import signal
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import Any, NamedTuple, TypeVar

import pytest

from shardctl.plugin import internals
from shardctl.plugin.labels import label
from shardctl.plugin.markers import marked_key
from shardctl.plugin.meter import Meter
from shardctl.plugin.pool.grouping import group_by_resource
from shardctl.plugin.pool.holders import HealthCheck, Holders
from shardctl.results.result import Phase
from shardctl.suite.setups import POOL, Setup

Resource = TypeVar("Resource")
_NAME = "shardctl-pool"


class _Running(NamedTuple):
    key: Hashable
    resource: Any
    cleanup: ExitStack


class Pool:
    def __init__(self, session: pytest.Session) -> None:
        plugins = session.config.pluginmanager
        self._session = session
        self._running: _Running | None = None
        #: By the marker of the current test.
        self._marked_key: Hashable = None
        #: There is one only if the run is recorded.
        self._meter: Meter | None = plugins.get_plugin(Meter.NAME)
        self._holders = Holders()
        plugins.register(self._holders, "shardctl-holders")

    @classmethod
    def of(cls, session: pytest.Session) -> "Pool":
        """The session's pool, which is made on first use."""
        plugins = session.config.pluginmanager
        pool: Pool | None = plugins.get_plugin(_NAME)
        if pool is None:
            pool = cls(session)
            plugins.register(pool, _NAME)
        return pool

    @classmethod
    def prepare(cls, session: pytest.Session) -> None:
        """For a run whose tests have resource markers, which the pool must see from the first test on."""
        group_by_resource(session)
        cls.of(session)
        if internals.PytestOptions(session.config).runs_tests:
            internals.check_pooling(session.items)

    @contextmanager
    def opened_by(self, request: pytest.FixtureRequest) -> Iterator["Pool"]:
        """For the `shardctl_pool` fixture, whose request this is."""
        internals.check_pooling(self._session.items)
        self._holders.note_unseen(request)
        with _terminations_as_interrupts():
            try:
                yield self
            finally:
                self.stop()
                self._holders.settle()

    def get(
        self,
        start: Callable[[Any, ExitStack], Resource],
        healthy: Callable[[Resource], bool] | None = None,
        key: Hashable = None,
    ) -> Resource:
        """The running resource for `key`, by default the test's `shardctl_resource` marker.

        `start(key, cleanup)` starts one, and registers on `cleanup` how to undo each step. Those
        steps are undone when the resource stops, and also when `start` fails half-way.
        """
        key_from_marker = None
        if key is None:
            key = key_from_marker = self._marked_key
        if key is None:
            raise pytest.UsageError(
                "shardctl_pool.get needs a key, or a shardctl_resource marker on the test."
            )
        if self._running and key != self._running.key:
            self.stop()
        self._stop_if_dead(healthy)
        self._holders.add_callers(healthy, key_from_marker)  # before the start: pytest caches a failure too
        running = self._running or self._start(start, key)
        if self._meter:
            self._meter.use(_setup_of(key))
        resource: Resource = running.resource
        return resource

    def stop(self) -> None:
        """Stop the running resource, if there is one. Fixtures that hold it end first, and will ask again."""
        running = self._running
        if running is None:
            return
        self._running = None
        with self._timing(Phase.TEARDOWN, running.key), running.cleanup:
            self._holders.end(self._holders.live())

    def _start(self, start: Callable[[Any, ExitStack], object], key: Hashable) -> _Running:
        with self._timing(Phase.SETUP, key), ExitStack() as cleanup:
            resource = start(key, cleanup)
            self._running = _Running(key, resource, cleanup.pop_all())
        self._session.addfinalizer(self.stop)  # before the session fixtures that `start` may have used
        return self._running

    def _stop_if_dead(self, healthy: HealthCheck | None) -> None:
        if self._running is None or healthy is None:
            return
        with suppress(Exception):  # a check that cannot reach the resource has found it dead
            if healthy(self._running.resource):
                return
        with suppress(Exception):  # a dead resource may not stop in good order
            self.stop()

    def _timing(self, phase: Phase, key: Hashable) -> AbstractContextManager[None]:
        if self._meter is None:
            return nullcontext()
        return self._meter.timing(phase, _setup_of(key))

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """A cached holder does not call `get` again, so its health and its key are checked here.

        pytest calls this after it has evaluated skip markers, and before it sets up any fixture.
        """
        key = self._marked_key = marked_key(item)
        for healthy in {holder.healthy for holder in self._holders.live()}:
            self._stop_if_dead(healthy)
        outdated = []
        if key is not None:
            outdated = [holder for holder in self._holders.live() if holder.marked_key not in (None, key)]
        self._holders.end(outdated, between_tests=True)


def _setup_of(key: Hashable) -> Setup:
    return Setup(POOL, "", label(key))


@contextmanager
def _terminations_as_interrupts() -> Iterator[None]:
    """Schedulers stop a job with SIGTERM, which would skip every teardown. Ctrl-C does not."""
    caught = []
    if threading.current_thread() is threading.main_thread():
        for number in signal.Signals:  # not every system has SIGHUP
            if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                caught.append(number)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
