"""Follows each try of the running test, whichever plugin retries it.

They all set the test up again, so that begins a try. They differ in how they tell of a failure:
pytest-rerunfailures logs it as `rerun`, pytest-retry logs only the first, and flaky logs none. But all
three pass it to `pytest_exception_interact`.
"""

from collections.abc import Generator
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import pytest

from shardctl.files import relative
from shardctl.masking import Secrets
from shardctl.plugin.meter import clock
from shardctl.results.model import Outcome, Try
from shardctl.results.stamp import TRY_PROPERTY

MAX_MESSAGE = 2000
_PASSED = Try(Outcome.PASSED)


def is_subtest(report: pytest.TestReport) -> bool:
    return hasattr(report, "context")


@dataclass
class _Seen:
    """What is known of one try."""

    began: float
    #: Those that pytest logged, and so counts.
    reports: list[pytest.TestReport] = field(default_factory=list)
    #: The first report of a failure, logged or not.
    failure: Any = None


class Tries:
    def __init__(self, config: pytest.Config, secrets: Secrets) -> None:
        self._rootpath, self._secrets = config.rootpath, secrets
        self._tries = [_Seen(0.0)]
        self._is_set_up = False
        self._failures_before = 0
        self._logged_failure: Any = None

    def failure(self, report: Any) -> Try:
        crash = getattr(report.longrepr, "reprcrash", None)
        if crash is None:
            return Try(Outcome.FAILED, self._secrets.hide(report.longreprtext)[-MAX_MESSAGE:])
        where = f"{relative(crash.path, self._rootpath)}:{crash.lineno}"
        return Try(Outcome.of_failure(crash.message), self._secrets.hide(crash.message)[:MAX_MESSAGE], where)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._tries, self._is_set_up, self._logged_failure = [_Seen(clock())], False, None
        self._failures_before = item.session.testsfailed
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self._is_set_up:
            if failure := self._tries[-1].failure:
                item.user_properties.append((TRY_PROPERTY, self.failure(failure).message))
            self._tries.append(_Seen(clock()))
        self._is_set_up = True

    def pytest_exception_interact(self, report: Any) -> None:
        current = self._tries[-1]
        if report.failed and current.failure is None:
            current.failure = copy(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        current = self._tries[-1]
        current.reports.append(report)
        if report.outcome not in ("passed", "skipped"):
            current.failure = current.failure or copy(report)  # pytest-retry goes on to change it
            if report.failed:
                self._logged_failure = report

    @property
    def last_began(self) -> float:
        return self._tries[-1].began

    @property
    def reports(self) -> list[pytest.TestReport]:
        """Of the last try."""
        return self._tries[-1].reports

    def earlier(self) -> tuple[Try, ...]:
        return tuple(self.failure(seen.failure) if seen.failure else _PASSED for seen in self._tries[:-1])

    def outcome(self, session: pytest.Session) -> Try:
        """The last try's, unless pytest still counts the failure of an earlier one."""
        outcome = Outcome.PASSED
        for report in self.reports:
            if report.outcome == "failed":
                return self.failure(report)
            if "wasxfail" in report.__dict__ and report.outcome == "skipped":
                outcome = Outcome.XFAILED
            elif outcome is Outcome.PASSED and "wasxfail" in report.__dict__:
                outcome = Outcome.XPASSED
            elif outcome is Outcome.PASSED and report.outcome == "skipped" and not is_subtest(report):
                outcome = Outcome.SKIPPED
        if self._logged_failure and session.testsfailed > self._failures_before:
            return self.failure(self._logged_failure)
        if outcome is Outcome.PASSED and not any(report.when == "call" for report in self.reports):
            return Try(Outcome.FAILED, "pytest reported no outcome for this test")
        return _PASSED if outcome is Outcome.PASSED else Try(outcome)
