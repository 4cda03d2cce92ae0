"""Follows each try of the running test, whichever plugin retries it.

They all set the test up again, so that begins a try. They differ in how they tell of a failure:
pytest-rerunfailures logs it as `rerun`, pytest-retry logs only the first, and flaky logs none. But all
three pass it to `pytest_exception_interact`.
"""

from collections.abc import Callable
from copy import copy

import pytest

from shardctl.files import relative
from shardctl.masking import Secrets
from shardctl.plugin import internals
from shardctl.plugin.internals import is_subtest, was_expected_to_fail
from shardctl.results.result import Details, Outcome, Try
from shardctl.results.stamp import TRY_PROPERTY

MAX_MESSAGE = 2000
_PHASES = ("setup", "call", "teardown")


class _TryReports:
    """What pytest has said of one try."""

    def __init__(self) -> None:
        #: Those that pytest logged, and so counts.
        self.logged: list[pytest.TestReport] = []
        #: The first report of a failure, logged or not.
        self.first_failure: internals.Report | None = None

    def note_failure(self, report: internals.Report) -> None:
        if self.first_failure is None:
            self.first_failure = copy(report)  # pytest-retry goes on to change it

    def has_xfailed(self) -> bool:
        return any(report.skipped and was_expected_to_fail(report) for report in self.logged)

    def skip_reason(self) -> str | None:
        """None if it did not skip."""
        for report in self.logged:
            if report.skipped and not is_subtest(report):
                return internals.skip_reason(report)
        return None

    def has_skipped_subtest(self) -> bool:
        return any(report.skipped and is_subtest(report) for report in self.logged)

    def has_passed_call(self) -> bool:
        return any(report.passed and report.when == "call" for report in self.logged)

    def has_failed_teardown(self) -> bool:
        return any(report.failed and report.when == "teardown" for report in self.logged)


class Tries:
    def __init__(
        self, config: pytest.Config, secrets: Secrets, on_retry: Callable[[], None] | None = None
    ) -> None:
        self._rootpath = config.rootpath
        self._secrets = secrets
        self._on_retry = on_retry
        #: The running test, its finished tries, and the try that is under way.
        self._item: pytest.Item | None = None
        self._earlier: list[_TryReports] = []
        self._last = _TryReports()

    def begin_test(self) -> None:
        """The next set-up is the first try of a test, even if that test has just run."""
        self._item = None
        self._earlier = []
        self._last = _TryReports()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if item is self._item:
            self._begin_retry(item)
        elif self._item is not None:
            self.begin_test()
        self._item = item

    def _begin_retry(self, item: pytest.Item) -> None:
        if self._last.first_failure:
            # JUnit XML would show only the last try.
            item.user_properties.append((TRY_PROPERTY, self.failure(self._last.first_failure).message))
        self._earlier.append(self._last)
        self._last = _TryReports()
        if self._on_retry:
            self._on_retry()

    def pytest_exception_interact(self, report: internals.Report) -> None:
        if report.failed:
            self._last.note_failure(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._last.logged.append(report)
        if report.outcome not in ("passed", "skipped"):
            self._last.note_failure(report)

    def failure(self, report: internals.Report) -> Try:
        """A failed report as it is recorded, with secrets masked."""
        crash = internals.crash_of(report)
        if crash is None:
            return Try(Outcome.FAILED, self._secrets.hide(report.longreprtext)[-MAX_MESSAGE:])
        where = f"{relative(crash.path, self._rootpath)}:{crash.line}"
        return Try(Outcome.of_failure(crash.message), self._secrets.hide(crash.message)[:MAX_MESSAGE], where)

    def reported_seconds(self) -> dict[str | None, float]:
        """Of the last try, by phase."""
        return {report.when: report.duration for report in self._last.logged}

    def is_plain_pass(self) -> bool:
        """As nearly every test is: set up, called and torn down once, with nothing more to say."""
        if self._earlier or len(self._last.logged) != len(_PHASES):
            return False
        setup, call, teardown = self._last.logged
        all_passed = setup.outcome == call.outcome == teardown.outcome == "passed"
        return all_passed and not was_expected_to_fail(call)

    def outcome(self, has_failed: bool) -> tuple[Outcome, Details]:
        """`has_failed`: pytest's own count of failures rose during this test."""
        last = self._last_try(has_failed)
        details = Details(
            message=last.message,
            where=last.where,
            earlier_tries=tuple(self._earlier_try(reports) for reports in self._earlier),
            teardown_failed=self._last.has_failed_teardown(),
            subtest_skipped=self._last.has_skipped_subtest(),
        )
        return last.outcome, details

    def _earlier_try(self, reports: _TryReports) -> Try:
        if reports.first_failure:
            return self.failure(reports.first_failure)
        return Try(Outcome.PASSED)

    def _last_try(self, has_failed: bool) -> Try:
        if failure := self._counted_failure(has_failed):
            return self.failure(failure)
        if self._last.has_xfailed():
            return Try(Outcome.XFAILED)
        if (reason := self._last.skip_reason()) is not None:
            return Try(Outcome.SKIPPED, self._secrets.hide(reason)[:MAX_MESSAGE])
        if not self._last.has_passed_call():
            return Try(Outcome.FAILED, "pytest reported no outcome for this test")
        if any(was_expected_to_fail(report) for report in self._last.logged):
            return Try(Outcome.XPASSED)
        return Try(Outcome.PASSED)

    def _counted_failure(self, has_failed: bool) -> pytest.TestReport | None:
        """The last try's or, if pytest still counts one, an earlier try's."""
        tries = [self._last]
        if has_failed:
            tries += self._earlier
        for reports in tries:
            for report in reports.logged:
                if report.failed:
                    return report
        return None
