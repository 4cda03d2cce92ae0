"""The class, module and session fixtures that got the pool's resource. pytest caches what they gave."""

import sys
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, NamedTuple

import pytest

from shardctl.plugin.meter import watch_fetches


class Holder(NamedTuple):
    request: Any
    healthy: Callable[[Any], bool] | None
    #: None if it named a key of its own.
    marked_key: Any


def _in_event_loop() -> bool:
    return "asyncio" in sys.modules and sys.modules["asyncio"]._get_running_loop() is not None


class Holders:
    def __init__(self) -> None:
        self.live: dict[Any, Holder] = {}
        #: The requests of the shared fixtures that are being set up, or were when the pool was made.
        self._building: list[Any] = []
        self._first: list[Any] = []
        self._overdue: list[Holder] = []
        self._errors: list[BaseException] = []

    def made_by(self, request: Any) -> None:
        """A fixture that fetches the pool by name has begun before these hooks could see it."""
        while hasattr(parent := request._parent_request, "_fixturedef"):
            fetched = request.fixturename not in parent._fixturedef.argnames
            if fetched and not isinstance(parent.node, pytest.Item):
                self._first.append(parent)
            request = parent

    def _unfinished(self) -> list[Any]:
        return [*(one for one in self._first if one._fixturedef.cached_result is None), *self._building]

    def add_callers(self, healthy: Callable[[Any], bool] | None, marked_key: Any) -> None:
        for request in self._unfinished():
            self.live[request._fixturedef] = Holder(request, healthy, marked_key)
            request.addfinalizer(partial(self.live.pop, request._fixturedef, None))

    def end(self, holders: list[Holder], between_tests: bool = False) -> None:
        """Tear them down, so that pytest sets them up again. Their errors wait for the test's teardown."""
        unfinished = self._unfinished()
        self._overdue += [holder for holder in holders if holder.request not in unfinished]
        self._first = [request for request in self._first if request in unfinished]
        # An async fixture cannot end from inside another.
        while self._overdue and (between_tests or not _in_event_loop()):
            request = self._overdue.pop().request
            try:
                request._fixturedef.finish(request)
            except (Exception, pytest.fail.Exception) as error:
                self._errors.append(error)

    def settle(self) -> None:
        self._first = []
        self.end([], between_tests=True)
        if self._errors:
            raise self._errors.pop(0)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self) -> None:
        self.settle()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, object, object]:
        if isinstance(request.node, pytest.Item):
            return (yield)

        def end_with(fetched: Any) -> None:
            """pytest ends a fixture with those that it declares, but not with those that it fetches."""
            if fetched in self.live and fetched is not fixturedef:
                self.add_callers(*self.live[fetched][1:])

        watch_fetches(fixturedef, request, end_with)
        self._building.append(request)
        try:
            return (yield)
        finally:
            self._building.pop()
