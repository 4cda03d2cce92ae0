"""Under an XFAIL waiver, a test whose subtest fails has failed as expected. pytest would call it xpassed.

pytest holds each subtest against the xfail marker by itself, and then the test's own body. Here the marker
is for the whole: a subtest that passes is no surprise, and one that fails makes the test xfailed.
"""

from collections.abc import Generator

import pytest

from shardctl.plugin import internals
from shardctl.suite.grammar import WAIVED_REASON


def _is_xfail_by_waiver(report: pytest.TestReport) -> bool:
    return internals.xfail_reason(report).startswith(WAIVED_REASON)


class ExpectedSubtestFailures:
    def __init__(self) -> None:
        #: The waiver's reason, once a subtest of the running test has failed under it.
        self._reason: str | None = None
        #: A report that is made while the test's body runs is a subtest's.
        self._is_in_body = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None]:
        self._reason = None
        self._is_in_body = True
        try:
            return (yield)
        finally:
            self._is_in_body = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if internals.is_subtest(report) and report.skipped and _is_xfail_by_waiver(report):
            self._reason = internals.xfail_reason(report)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when != "call" or call.excinfo is not None:
            return report
        if self._is_in_body:
            if internals.is_strict_xpass(report, WAIVED_REASON) or _is_xfail_by_waiver(report):
                internals.make_passed(report)
        elif self._reason:
            internals.make_xfailed(report, self._reason)
        return report
