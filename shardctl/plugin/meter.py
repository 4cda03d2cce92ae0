"""Measures what each instance of a shared fixture costs, and which tests need it."""

import time
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import pytest

from shardctl.durations.setups import MIN_SETUP_SECONDS, POOL, Setup, stable_repr
from shardctl.ids import digest

# Wrapped, since freezegun replaces the real functions in every module that has imported them.
clock, date = partial(time.perf_counter), partial(time.time)


def _label(request: Any) -> str:
    """Names a fixture's parameter the same way in every run."""
    text = stable_repr(request.param, f" #{request.param_index}")
    return text if len(text) <= 80 else digest([text])


class Meter:
    def __init__(self) -> None:
        #: Lines for the record, the shared seconds and the pooled resources of the current test.
        self.events: list[dict[str, object]] = []
        self.shared = 0.0
        self.pooled: list[Setup] = []
        #: By fixture: its live instance, and the pooled resource that it holds.
        self._instances: dict[Any, list[Setup]] = {}
        self._params: dict[str, set[str]] = {}
        self._teardowns: dict[Any, tuple[float, float]] = {}

    def _mark(self) -> tuple[float, float]:
        return clock(), self.shared

    def _charge(self, phase: str, setup: Setup, since: tuple[float, float]) -> None:
        seconds = clock() - since[0] - (self.shared - since[1])  # less what was set up inside it
        if seconds >= MIN_SETUP_SECONDS:
            self.shared += seconds
            self.events.append({phase: setup, "seconds": round(seconds, 6)})

    @contextmanager
    def timing(self, phase: str, setup: Setup) -> Iterator[None]:
        since = self._mark()
        yield
        self._charge(phase, setup, since)

    def timing_pooled(self, phase: str, key: str) -> AbstractContextManager[None]:
        return self.timing(phase, Setup(POOL, "", key))

    def use_pooled(self, key: str) -> None:
        self.pooled = [Setup(POOL, "", key)]

    def needs(self, request: Any) -> tuple[Setup, ...]:
        """From the fixtures that a finished test really used, `getfixturevalue` included."""
        used = getattr(request, "_fixture_defs", {}).values()
        shared = [setup for fixture in used for setup in self._instances.get(fixture, ())]
        return tuple(dict.fromkeys(shared + self.pooled)) if self.pooled else tuple(shared)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, object, object]:
        if fixturedef.scope == "function" or isinstance(request.node, pytest.Item):
            if self._instances:
                self._instances.pop(fixturedef, None)
            return (yield)
        # A fixture is set up again for each parameter of the fixtures that it uses, too.
        params = set[str]().union(*(self._params.get(name, ()) for name in fixturedef.argnames))
        if hasattr(request, "param"):
            params.add(f"{fixturedef.argname}={_label(request)}")
        self._params[fixturedef.argname] = params
        name = f"{fixturedef.baseid}::{fixturedef.argname}".lstrip(".:")
        setup = Setup(name, request.node.nodeid, ", ".join(sorted(params)))
        self._instances[fixturedef], pooled_before = [setup], self.pooled
        with self.timing("setup", setup):
            value = yield
        if self.pooled is not pooled_before:
            self._instances[fixturedef] += self.pooled
        # Finalizers run last in, first out, so this one runs just before the fixture's own.
        fixturedef.addfinalizer(lambda: self._teardowns.__setitem__(fixturedef, self._mark()))
        return value

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if self._teardowns and (since := self._teardowns.pop(fixturedef, None)):
            self._charge("teardown", self._instances[fixturedef][0], since)
