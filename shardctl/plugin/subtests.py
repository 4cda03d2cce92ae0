"""Under an XFAIL waiver, a test whose subtest fails has failed as expected. pytest would call it xpassed."""

from collections.abc import Generator

import pytest

from shardctl.plugin.tries import is_subtest
from shardctl.results.result import WAIVED_REASON


def _forget_xpass(report: pytest.TestReport) -> None:
    """Of a subtest. Only the whole test can pass unexpectedly."""
    if str(report.longrepr).startswith(f"[XPASS(strict)] {WAIVED_REASON}"):
        report.outcome, report.longrepr = "passed", None
    elif getattr(report, "wasxfail", "").startswith(WAIVED_REASON):
        del report.wasxfail


class ExpectedSubtestFailures:
    def __init__(self) -> None:
        self._reason: str | None = None
        self._is_calling = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None]:
        self._reason, self._is_calling = None, True
        try:
            return (yield)
        finally:
            self._is_calling = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        reason = getattr(report, "wasxfail", "")
        if is_subtest(report) and report.skipped and reason.startswith(WAIVED_REASON):
            self._reason = reason

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when != "call" or call.excinfo is not None:
            return report
        if self._is_calling:
            _forget_xpass(report)
        elif self._reason:
            report.outcome, report.longrepr, report.wasxfail = "skipped", None, self._reason
        return report
