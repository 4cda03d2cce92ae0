"""Measures what each set-up costs, and which tests need it.

A set-up is one instance of a shared fixture: one that outlives a test. A package's `setup_module` and the
pool's resource count too. pytest bills a set-up to whichever test is the first to need it, so the meter
takes that time out of the test's own, as `shared`, and notes it as a `Cost`.

Set-ups nest, as when a fixture fetches another. Each is charged its own time only: the time that passed,
less what `shared` grew by meanwhile.

A test needs the set-ups of the fixtures that it used, and all that those were built on.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import pytest

from shardctl.durations.setups import MIN_SETUP_SECONDS
from shardctl.plugin import internals
from shardctl.plugin.clocks import clock
from shardctl.plugin.internals import Fixture
from shardctl.plugin.labels import label
from shardctl.results.result import Cost, Phase
from shardctl.suite.setups import POOL, Setup


class _Reading(NamedTuple):
    """The meter at one moment."""

    time: float
    shared: float


class _Teardown(NamedTuple):
    setup: Setup
    began: _Reading


@dataclass
class _Instance:
    """A shared fixture that is set up, or is being set up."""

    setup: Setup
    #: The set-ups that it uses, directly or not.
    built_on: set[Setup] = field(default_factory=set)

    @property
    def setups(self) -> set[Setup]:
        return {self.setup, *self.built_on}

    def add_pool_key(self) -> None:
        """The pool has its holders set up again for each key, so the key counts among the parameters."""
        keys = [f"{POOL}={setup.params}" for setup in self.setups if setup.fixture == POOL]
        if keys:
            params = filter(None, [self.setup.params, max(keys)])
            self.setup = replace(self.setup, params=", ".join(params))


class _Labelled(NamedTuple):
    #: Held so that no other object gets its `id`.
    parameter: object
    label: str


class _SetupNamer:
    """Names an instance of a fixture the same way in every process."""

    def __init__(self) -> None:
        #: By a fixture's name: the parameters of its latest instance, as `fixture=label`.
        self._params: dict[str, set[str]] = {}
        self._labels: dict[int, _Labelled] = {}

    def setup_of(self, fixture: Fixture, request: pytest.FixtureRequest) -> Setup:
        name = internals.fixture_name(fixture)
        params: set[str] = set()
        # A fixture is set up again for each parameter of the fixtures that it uses, too.
        for declared in internals.declared_names(fixture):
            params.update(self._params.get(declared, ()))
        if hasattr(request, "param"):
            params.add(f"{name}={self._label(request)}")
        self._params[name] = params
        full_name = f"{internals.fixture_home(fixture)}::{name}".lstrip(".:")
        return Setup(full_name, request.node.nodeid, ", ".join(sorted(params)))

    def _label(self, request: pytest.FixtureRequest) -> str:
        """Made once for each parameter, since its fixture may change it."""
        parameter = request.param
        if id(parameter) not in self._labels:
            text = label(parameter, for_address=f" #{internals.parameter_index(request)}")
            self._labels[id(parameter)] = _Labelled(parameter, text)
        return self._labels[id(parameter)].label


class Meter:
    NAME = "shardctl-meter"

    def __init__(self) -> None:
        #: Of the current test: its start by `clock`, and the seconds that are not its own.
        self.test_began = 0.0
        self.shared = 0.0
        #: The part of `shared` that went into earlier tries, and not into set-ups.
        self.retried = 0.0
        self._costs: list[Cost] = []
        #: The set-ups that the current test needs, and that its request does not show.
        self._used: set[Setup] = set()
        self._namer = _SetupNamer()
        #: The latest instance of each shared fixture, and those being set up, with the innermost last.
        self._instances: dict[Fixture, _Instance] = {}
        self._building: list[_Instance] = []
        #: Set-ups that no request shows: of packages, and of slow fixtures that skipped or failed.
        self._packages: dict[object, Setup] = {}
        self._aborted: dict[Fixture, Setup] = {}
        #: Those that are under way, by fixture or package.
        self._teardowns: dict[object, _Teardown] = {}

    # For the recorder

    def begin_test(self) -> None:
        self.test_began = clock()
        self.shared = 0.0
        self.retried = 0.0

    def note_retry(self) -> None:
        """Only the last try's time is the test's own."""
        elapsed = clock() - self.test_began
        self.retried += elapsed - self.shared
        self.shared = elapsed

    def take_needs(self, item: pytest.Item, request: pytest.FixtureRequest | None) -> tuple[Setup, ...]:
        """The set-ups that a finished test really used, even through `getfixturevalue`."""
        if not (self._used or self._instances or self._packages):
            return ()
        needs = self._used
        self._used = set()
        if request is not None:
            self._add_fixtures(needs, request)
        if self._packages:
            needs.update(self._packages[node] for node in item.listchain() if node in self._packages)
        return tuple(sorted(needs))

    def _add_fixtures(self, needs: set[Setup], request: pytest.FixtureRequest) -> None:
        for fixture in internals.used_fixtures(request).values():
            if instance := self._instances.get(fixture):
                needs.update(instance.setups)
        for fixture, setup in self._aborted.items():
            if fixture in internals.wanted_fixtures(request).get(internals.fixture_name(fixture), ()):
                needs.add(setup)

    def take_costs(self) -> list[Cost]:
        costs = self._costs
        self._costs = []
        return costs

    # For the pool

    def use(self, setup: Setup) -> None:
        """The shared fixture that is being set up needs this or, failing that, the test does."""
        if self._building:
            self._building[-1].built_on.add(setup)
        else:
            self._used.add(setup)

    @contextmanager
    def timing(self, phase: Phase, setup: Setup) -> Iterator[None]:
        began = self._read()
        yield
        self._charge(phase, setup, began)

    # Timing

    def _read(self) -> _Reading:
        return _Reading(clock(), self.shared)

    def _charge(self, phase: Phase, setup: Setup, began: _Reading) -> bool:
        """False if it was too quick to count."""
        nested = self.shared - began.shared
        seconds = clock() - began.time - nested
        if seconds < MIN_SETUP_SECONDS:
            return False
        self.shared += seconds
        self._costs.append(Cost(phase, setup, round(seconds, 6)))
        return True

    def _begin_teardown(self, owner: object, setup: Setup) -> None:
        self._teardowns[owner] = _Teardown(setup, self._read())

    def _end_teardown(self, owner: object) -> None:
        if teardown := self._teardowns.pop(owner, None):
            self._charge(Phase.TEARDOWN, teardown.setup, teardown.began)

    # Fixtures

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: Fixture, request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if not (internals.is_function_scoped(fixturedef) or isinstance(request.node, pytest.Item)):
            return (yield from self._set_up_shared(fixturedef, request))
        self._instances.pop(fixturedef, None)  # it may have been shared for an earlier test
        value = yield
        if self._instances:
            self._use_overridden(fixturedef, request)
        return value

    def _use_overridden(self, fixture: Fixture, request: pytest.FixtureRequest) -> None:
        """A fixture that extends another of the same name is about to take its place in the request."""
        overridden = internals.used_fixtures(request).get(internals.fixture_name(fixture))
        if overridden is not None and overridden in self._instances:
            self._used.update(self._instances[overridden].setups)

    def _set_up_shared(
        self, fixture: Fixture, request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        instance = _Instance(self._namer.setup_of(fixture, request))
        self._instances[fixture] = instance
        self._aborted.pop(fixture, None)
        internals.watch_uses(fixture, request, partial(self._build_on, instance))
        self._building.append(instance)
        began = self._read()
        try:
            value = yield
        except BaseException:
            if self._charge(Phase.ABORTED, instance.setup, began):
                self._aborted[fixture] = instance.setup
            raise
        finally:
            self._building.pop()
        instance.add_pool_key()
        self._charge(Phase.SETUP, instance.setup, began)
        internals.before_teardown(fixture, partial(self._begin_teardown, fixture, instance.setup))
        return value

    def _build_on(self, instance: _Instance, used: Fixture) -> None:
        other = self._instances.get(used)
        if other is not None and other is not instance:
            instance.built_on.update(other.setups)

    def pytest_fixture_post_finalizer(self, fixturedef: Fixture) -> None:
        self._end_teardown(fixturedef)

    # Packages. pytest calls the setup_module and teardown_module of an __init__.py itself, not as a fixture.

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Package):
            internals.wrap_package_setup(collector, partial(self._set_up_package, collector))

    def _set_up_package(self, package: pytest.Package, set_up: Callable[[], None]) -> None:
        setup = Setup(f"{package.nodeid}::setup_module", package.nodeid, "")
        self._packages[package] = setup
        # `set_up` adds teardown_module as a finalizer. Those run last in, first out, so these two enclose it.
        package.addfinalizer(partial(self._end_teardown, package))
        with self.timing(Phase.SETUP, setup):
            set_up()
        package.addfinalizer(partial(self._begin_teardown, package, setup))
