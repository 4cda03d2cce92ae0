"""Keeps shared fixtures from handing out a resource that has stopped.

A holder is a class, module or session fixture that got the pool's resource, by itself or through another
fixture. pytest caches what it gave. So when the resource stops, its holders are torn down, and pytest sets
them up again for the next test that needs them.

A fixture cannot always end at once. One that is still being set up is about to get the new resource, and is
left alone. An async one cannot end from inside another, and stays overdue until the event loop is left.
"""

import asyncio
from collections.abc import Callable, Generator, Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple

import pytest

from shardctl.plugin import internals
from shardctl.plugin.internals import Fixture

HealthCheck = Callable[[Any], bool]


class Holder(NamedTuple):
    request: pytest.FixtureRequest
    healthy: HealthCheck | None
    #: The key, if it came from a test's marker. None if the fixture named a key of its own.
    marked_key: Hashable


def _is_in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _is_shared(request: pytest.FixtureRequest) -> bool:
    return not isinstance(request.node, pytest.Item)


class Holders:
    def __init__(self) -> None:
        self._live: dict[Fixture, Holder] = {}
        #: The requests of the shared fixtures that are being set up, with the innermost last.
        self._building: list[pytest.FixtureRequest] = []
        #: Those whose set-up began before these hooks were registered.
        self._begun_unseen: list[pytest.FixtureRequest] = []
        self._overdue: list[Holder] = []
        #: From holders' teardowns. They are raised in the teardown of a test.
        self._errors: list[BaseException] = []

    def live(self) -> list[Holder]:
        return list(self._live.values())

    def note_unseen(self, request: pytest.FixtureRequest) -> None:
        """`request` is the pool's own. A fixture that fetched the pool by name is already being set up."""
        while asker := internals.asked_by(request):
            is_fetched = request.fixturename not in internals.declared_names(internals.fixture_of(asker))
            if is_fetched and _is_shared(asker):
                self._begun_unseen.append(asker)
            request = asker

    def _being_set_up(self) -> list[pytest.FixtureRequest]:
        unseen = [
            request
            for request in self._begun_unseen
            if not internals.is_set_up(internals.fixture_of(request))
        ]
        return unseen + self._building

    def add_callers(self, healthy: HealthCheck | None, marked_key: Hashable) -> None:
        """Every shared fixture that is being set up becomes a holder, until pytest ends it."""
        for request in self._being_set_up():
            fixture = internals.fixture_of(request)
            self._live[fixture] = Holder(request, healthy, marked_key)
            request.addfinalizer(partial(self._live.pop, fixture, None))

    def end(self, holders: Iterable[Holder], between_tests: bool = False) -> None:
        """Tear these down, along with any that are overdue."""
        being_set_up = self._being_set_up()
        self._overdue += [holder for holder in holders if holder.request not in being_set_up]
        self._begun_unseen = [request for request in self._begun_unseen if request in being_set_up]
        if _is_in_event_loop() and not between_tests:
            return
        while self._overdue:
            holder = self._overdue.pop()
            try:
                internals.tear_down(holder.request)
            except (Exception, pytest.fail.Exception) as error:
                self._errors.append(error)

    def settle(self) -> None:
        """End the overdue holders, and raise the first error that is waiting."""
        self._begun_unseen = []
        self.end([], between_tests=True)
        if self._errors:
            raise self._errors.pop(0)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self) -> None:
        self.settle()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: Fixture, request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if not _is_shared(request):
            return (yield)
        internals.watch_uses(fixturedef, request, partial(self._hold_through, fixturedef))
        self._building.append(request)
        try:
            return (yield)
        finally:
            self._building.pop()

    def _hold_through(self, fixture: Fixture, used: Fixture) -> None:
        """pytest ends a fixture with those that it declares, but not with those that it fetches."""
        holder = self._live.get(used)
        if holder and used is not fixture:
            self.add_callers(holder.healthy, holder.marked_key)
