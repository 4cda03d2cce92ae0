"""Measures what each instance of a shared fixture costs, and which tests need it."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pytest

from shardctl.durations.setups import MIN_SETUP_SECONDS
from shardctl.plugin.labels import label
from shardctl.results.result import Cost, Phase
from shardctl.suite.setups import POOL, Setup

# Wrapped, since freezegun replaces the real functions in every module that has imported them.
clock, date = partial(time.perf_counter), partial(time.time)


def watch_fetches(fixturedef: Any, request: Any, note: Callable[[Any], object]) -> None:
    """Call `note` with each fixture that this one declares, or later gets with `getfixturevalue`."""
    fetch = request.getfixturevalue

    def fetch_and_note(argname: str) -> object:
        value = fetch(argname)
        note(request._fixture_defs.get(argname))
        return value

    for argname in fixturedef.argnames:
        note(request._fixture_defs.get(argname))
    request.getfixturevalue = fetch_and_note


class Meter:
    def __init__(self) -> None:
        #: Of the current test: what it paid for shared set-ups, one by one and in all.
        self.costs: list[Cost] = []
        self.shared = 0.0
        #: The set-ups that the current test needs, and that its request does not show.
        self._used: list[Setup] = []
        #: By fixture: its live instance, then all that this instance was built on.
        self._instances: dict[Any, list[Setup]] = {}
        self._building: list[list[Setup]] = []
        self._params: dict[str, set[str]] = {}
        self._labels: dict[int, tuple[object, str]] = {}
        #: Set-ups that no request shows: of packages, and of slow fixtures that skipped or failed.
        self._packages: dict[pytest.Package, Setup] = {}
        self._aborted: dict[Any, Setup] = {}
        self._teardowns: dict[object, tuple[Setup, tuple[float, float]]] = {}

    def _mark(self) -> tuple[float, float]:
        return clock(), self.shared

    def _charge(self, phase: Phase, setup: Setup, since: tuple[float, float]) -> bool:
        seconds = clock() - since[0] - (self.shared - since[1])  # less what was set up inside it
        if seconds >= MIN_SETUP_SECONDS:
            self.shared += seconds
            self.costs.append(Cost(phase, setup, round(seconds, 6)))
        return seconds >= MIN_SETUP_SECONDS

    @contextmanager
    def timing(self, phase: Phase, setup: Setup) -> Iterator[None]:
        since = self._mark()
        yield
        self._charge(phase, setup, since)

    def use(self, setup: Setup) -> None:
        """The shared fixture that is being set up needs this or, failing that, the test does."""
        (self._building[-1] if self._building else self._used).append(setup)

    def needs(self, item: Any, request: Any) -> tuple[Setup, ...]:
        """From the fixtures that a finished test really used, `getfixturevalue` included."""
        found = self._used
        if not (found or self._instances or self._packages):
            return ()
        for fixture in getattr(request, "_fixture_defs", {}).values():
            found += self._instances.get(fixture, ())
        for fixture, setup in self._aborted.items():
            if fixture in getattr(request, "_arg2fixturedefs", {}).get(fixture.argname, ()):
                found.append(setup)
        if self._packages:
            found += filter(None, map(self._packages.get, item.listchain()))
        self._used = []
        return tuple(sorted(set(found))) if found else ()

    def _label(self, request: Any) -> str:
        """Once for each parameter, since its fixture may change it."""
        if id(request.param) not in self._labels:
            self._labels[id(request.param)] = request.param, label(request.param, f" #{request.param_index}")
        return self._labels[id(request.param)][1]

    def _instance(self, fixturedef: Any, request: Any) -> Setup:
        # A fixture is set up again for each parameter of the fixtures that it uses, too.
        params = set[str]().union(*(self._params.get(name, ()) for name in fixturedef.argnames))
        if hasattr(request, "param"):
            params.add(f"{fixturedef.argname}={self._label(request)}")
        self._params[fixturedef.argname] = params
        name = f"{fixturedef.baseid}::{fixturedef.argname}".lstrip(".:")
        return Setup(name, request.node.nodeid, ", ".join(sorted(params)))

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, object, object]:
        if fixturedef.scope == "function" or isinstance(request.node, pytest.Item):
            if self._instances:
                self._instances.pop(fixturedef, None)
            value = yield
            # The fixture that this one overrides and extends is about to lose its place in the request.
            self._used += self._instances.get(request._fixture_defs.get(fixturedef.argname), ())
            return value
        setup = self._instance(fixturedef, request)
        built_on = self._instances[fixturedef] = [setup]
        watch_fetches(
            fixturedef, request, lambda used: built_on.extend({*self._instances.get(used, ())} - {*built_on})
        )
        self._aborted.pop(fixturedef, None)
        self._building.append(built_on)
        since = self._mark()
        try:
            value = yield
        except BaseException:
            if self._charge(Phase.ABORTED, setup, since):
                self._aborted[fixturedef] = setup
            raise
        finally:
            self._building.pop()
        if keys := [f"{POOL}={used.params}" for used in built_on if used.fixture == POOL]:
            # The pool has it set up again for each key.
            built_on[0] = replace(setup, params=", ".join(filter(None, [setup.params, max(keys)])))
        self._charge(Phase.SETUP, built_on[0], since)
        # Finalizers run last in, first out, so this one runs just before the fixture's own.
        fixturedef.addfinalizer(partial(self._begin_teardown, fixturedef, built_on[0]))
        return value

    def _begin_teardown(self, owner: object, setup: Setup) -> None:
        self._teardowns[owner] = setup, self._mark()

    def _end_teardown(self, owner: object) -> None:
        if begun := self._teardowns.pop(owner, None):
            self._charge(Phase.TEARDOWN, *begun)

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        self._end_teardown(fixturedef)

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.Package):
            collector.setup = partial(self._set_up_package, collector, collector.setup)  # type: ignore[method-assign]

    def _set_up_package(self, package: pytest.Package, real: Any) -> None:
        """pytest calls the setup_module and teardown_module of an __init__.py itself, not as a fixture."""
        setup = Setup(f"{package.nodeid}::setup_module", package.nodeid, "")
        package.addfinalizer(partial(self._end_teardown, package))
        self._packages[package] = setup
        with self.timing(Phase.SETUP, setup):
            real()
        package.addfinalizer(partial(self._begin_teardown, package, setup))
