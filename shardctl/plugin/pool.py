"""Keeps one exclusive resource, such as a model on a GPU, warm between tests."""

import signal
import threading
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from typing import Any, TypeVar

import pytest

from shardctl.durations.setups import stable_repr
from shardctl.plugin import RESOURCE, TOGETHER

Resource = TypeVar("Resource")
_MARKED_KEY = pytest.StashKey[Any]()


def _marked_key(item: pytest.Item) -> Any:
    marker = item.get_closest_marker(RESOURCE)
    if marker is None:
        return None
    key = (*marker.args, *sorted(marker.kwargs.items()))
    return key[0] if len(key) == 1 else key


def resource_of(item: pytest.Item) -> str | None:
    key = _marked_key(item)
    return None if key is None else stable_repr(key)


class _KeyTracker:
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        item.config.stash[_MARKED_KEY] = _marked_key(item)


def group_by_resource(session: pytest.Session) -> None:
    shard = session.config.pluginmanager.get_plugin("shardctl-shard")
    if not (shard and shard.keeps_order):
        # Tests that cannot be parted may depend on their order.
        session.items.sort(key=lambda i: "" if i.get_closest_marker(TOGETHER) else resource_of(i) or "")
    session.config.pluginmanager.register(_KeyTracker())


class Pool(AbstractContextManager["Pool"]):
    def __init__(self, session: pytest.Session) -> None:
        self._session, self._config = session, session.config
        self._cleanup = ExitStack()
        self._key: Any = None
        self._resource: Any = None
        self._caught: list[int] = []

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
        key = self._config.stash.get(_MARKED_KEY, None) if key is None else key
        if key is None:
            raise pytest.UsageError(
                "shardctl_pool.get needs a key, or a shardctl_resource marker on the test."
            )
        if key != self._key or not self._is_healthy(healthy):
            self.stop()
            with self._timing("setup", key), ExitStack() as cleanup:
                self._resource = start(key, cleanup)
                self._cleanup, self._key = cleanup.pop_all(), key
            self._session.addfinalizer(self.stop)  # before the session fixtures that `start` may have used
        if meter := self._config.pluginmanager.get_plugin("shardctl-meter"):
            meter.use_pooled(stable_repr(key))
        return self._resource  # type: ignore[no-any-return]

    def stop(self) -> None:
        """Stop the running resource, if there is one."""
        key, self._key, self._resource = self._key, None, None
        if key is not None:
            with self._timing("teardown", key):
                self._cleanup.close()

    def _is_healthy(self, healthy: Callable[[Any], bool] | None) -> bool:
        with suppress(Exception):  # a check that cannot reach the resource has found it dead
            return healthy is None or healthy(self._resource)
        return False

    def _timing(self, phase: str, key: Hashable) -> Any:
        meter = self._config.pluginmanager.get_plugin("shardctl-meter")
        return meter.timing_pooled(phase, stable_repr(key)) if meter else nullcontext()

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
        finally:
            for number in self._caught:
                signal.signal(number, signal.SIG_DFL)
