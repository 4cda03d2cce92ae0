"""Follows each try of the running test, whichever plugin retries it.

They all set the test up again, so that begins a try. They differ in how they tell of a failure:
pytest-rerunfailures logs it as `rerun`, pytest-retry logs only the first, and flaky logs none. But all
three pass it to `pytest_exception_interact`.
"""

from collections.abc import Callable
from copy import copy
from typing import Any

import pytest

from shardctl.files import relative
from shardctl.masking import Secrets
from shardctl.results.result import Details, Outcome, Try
from shardctl.results.stamp import TRY_PROPERTY

MAX_MESSAGE = 2000


def is_subtest(report: pytest.TestReport) -> bool:
    return hasattr(report, "context")


class _Seen:
    """What is known of one try."""

    def __init__(self) -> None:
        #: Those that pytest logged, and so counts.
        self.reports: list[pytest.TestReport] = []
        #: The first report of a failure, logged or not.
        self.failure: Any = None


class Tries:
    def __init__(self, config: pytest.Config, secrets: Secrets) -> None:
        self._rootpath, self._secrets = config.rootpath, secrets
        self.on_retry: Callable[[], None] = lambda: None
        self.forget()

    def forget(self) -> None:
        """The next set-up is the first try of a test."""
        self._item: pytest.Item | None = None
        self._earlier: list[_Seen] = []
        self.last = _Seen()

    def failure(self, report: Any) -> Try:
        crash = getattr(report.longrepr, "reprcrash", None)
        if crash is None:
            return Try(Outcome.FAILED, self._secrets.hide(report.longreprtext)[-MAX_MESSAGE:])
        where = f"{relative(crash.path, self._rootpath)}:{crash.lineno}"
        return Try(Outcome.of_failure(crash.message), self._secrets.hide(crash.message)[:MAX_MESSAGE], where)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if item is self._item:
            if self.last.failure:
                item.user_properties.append((TRY_PROPERTY, self.failure(self.last.failure).message))
            self._earlier.append(self.last)
            self.last = _Seen()
            self.on_retry()
        elif self._item is not None:
            self.forget()
        self._item = item

    def pytest_exception_interact(self, report: Any) -> None:
        if report.failed and self.last.failure is None:
            self.last.failure = copy(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.last.reports.append(report)
        if report.outcome not in ("passed", "skipped") and self.last.failure is None:
            self.last.failure = copy(report)  # pytest-retry goes on to change it

    def is_plain_pass(self) -> bool:
        """As nearly every test is: set up, called and torn down once, with nothing more to say."""
        if self._earlier or len(self.last.reports) != 3:
            return False
        setup, call, teardown = self.last.reports
        return setup.outcome == call.outcome == teardown.outcome == "passed" and "wasxfail" not in vars(call)

    def _counted_failure(self, has_failed: bool) -> pytest.TestReport | None:
        """The last try's or, if pytest still counts one, an earlier try's."""
        for seen in [self.last, *self._earlier] if has_failed else [self.last]:
            for report in seen.reports:
                if report.failed:
                    return report
        return None

    def _last_try(self, has_failed: bool) -> Try:
        if failure := self._counted_failure(has_failed):
            return self.failure(failure)
        reports = self.last.reports
        expected_to_fail = [report for report in reports if hasattr(report, "wasxfail")]
        if any(report.skipped for report in expected_to_fail):
            return Try(Outcome.XFAILED)
        if any(report.skipped and not is_subtest(report) for report in reports):
            return Try(Outcome.SKIPPED)
        if not any(report.when == "call" and report.passed for report in reports):
            return Try(Outcome.FAILED, "pytest reported no outcome for this test")
        return Try(Outcome.XPASSED if expected_to_fail else Outcome.PASSED)

    def outcome(self, has_failed: bool) -> tuple[Outcome, Details]:
        """`has_failed`: pytest's own count of failures rose during this test."""
        last, reports = self._last_try(has_failed), self.last.reports
        earlier = (
            self.failure(seen.failure) if seen.failure else Try(Outcome.PASSED) for seen in self._earlier
        )
        return last.outcome, Details(
            last.message,
            last.where,
            tuple(earlier),
            teardown_failed=any(report.failed and report.when == "teardown" for report in reports),
            subtest_skipped=any(report.skipped and is_subtest(report) for report in reports),
        )
