"""Keeps one exclusive resource, such as a model on a GPU, warm between tests."""

import signal
import threading
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from typing import Any, TypeVar

import pytest

from shardctl.plugin.holders import Holders
from shardctl.plugin.labels import label
from shardctl.plugin.markers import marked_key
from shardctl.results.result import Phase
from shardctl.suite.setups import POOL, Setup

Resource = TypeVar("Resource")


class Pool(AbstractContextManager["Pool"]):
    def __init__(self, session: pytest.Session) -> None:
        self._session, self._plugins = session, session.config.pluginmanager
        self._cleanup = ExitStack()
        self._key: Any = None
        self._marked_key: Any = None
        self._resource: Any = None
        self._holders = Holders()
        self._plugins.register(self._holders, "shardctl-holders")
        self._caught: list[int] = []

    @classmethod
    def of(cls, session: pytest.Session) -> "Pool":
        pool: Pool | None = session.config.pluginmanager.get_plugin("shardctl-pool")
        if pool is None:
            session.config.pluginmanager.register(pool := cls(session), "shardctl-pool")
        return pool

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
        marked = self._marked_key if key is None else None
        key = marked if key is None else key
        if key is None:
            raise pytest.UsageError(
                "shardctl_pool.get needs a key, or a shardctl_resource marker on the test."
            )
        if key != self._key:
            self.stop()
        self._stop_if_dead(healthy)
        self._holders.add_callers(healthy, marked)  # first, since pytest caches a failure too
        if self._key is None:
            with self._timing(Phase.SETUP, key), ExitStack() as cleanup:
                self._resource = start(key, cleanup)
                self._cleanup, self._key = cleanup.pop_all(), key
            self._session.addfinalizer(self.stop)  # before the session fixtures that `start` may have used
        if meter := self._plugins.get_plugin("shardctl-meter"):
            meter.use(Setup(POOL, "", label(key)))
        return self._resource  # type: ignore[no-any-return]

    def stop(self) -> None:
        """Stop the running resource, if there is one. Fixtures that hold it end first, and will ask again."""
        key, self._key, self._resource = self._key, None, None
        if key is not None:
            with self._timing(Phase.TEARDOWN, key), self._cleanup:
                self._holders.end(list(self._holders.live.values()))

    def _stop_if_dead(self, healthy: Callable[[Any], bool] | None) -> None:
        if self._key is None or healthy is None:
            return
        with suppress(Exception):  # a check that cannot reach the resource has found it dead
            if healthy(self._resource):
                return
        with suppress(Exception):  # nor can the dead be stopped in good order
            self.stop()

    def _timing(self, phase: Phase, key: Hashable) -> Any:
        meter = self._plugins.get_plugin("shardctl-meter")
        return meter.timing(phase, Setup(POOL, "", label(key))) if meter else nullcontext()

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """pytest calls this after it has evaluated skip markers, and before it sets up any fixture."""
        self._marked_key, live = marked_key(item), self._holders.live.values()
        for healthy in {one.healthy for one in live}:
            self._stop_if_dead(healthy)
        others = [one for one in live if one.marked_key not in (None, self._marked_key)]
        self._holders.end([] if self._marked_key is None else others, between_tests=True)

    def opened_by(self, request: pytest.FixtureRequest) -> "Pool":
        self._holders.made_by(request)
        return self

    def __enter__(self) -> "Pool":
        # Schedulers stop a job with SIGTERM, which would skip every teardown.
        if threading.current_thread() is threading.main_thread():
            numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
            self._caught = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
        for number in self._caught:
            signal.signal(number, signal.default_int_handler)
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.stop()
            self._holders.settle()
        finally:
            for number in self._caught:
                signal.signal(number, signal.SIG_DFL)
