"""What the parent logs of a child: its own reports, or else a failure that says how it went wrong.

Its reports are believed only if it finished its test, and then exited with the status that they imply.
"""

import signal
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Literal

import pytest

from shardctl.plugin import internals
from shardctl.plugin.isolation.messages import Broke, Logged, Warned
from shardctl.plugin.isolation.process import Ending
from shardctl.plugin.timeouts.phases import LIMIT


def childs_reports(item: pytest.Item, ending: Ending) -> list[pytest.TestReport]:
    config = item.config
    reports = []
    for event in ending.events:
        if isinstance(event, Logged):
            data = {**event.report, "nodeid": item.nodeid}  # xdist may have given the parent's a suffix
            reports.append(config.hook.pytest_report_from_serializable(config=config, data=data))
    if ending.status == pytest.ExitCode.OK:
        return _without_retried_subtests(reports)
    return reports


def _without_retried_subtests(reports: list[pytest.TestReport]) -> list[pytest.TestReport]:
    """pytest-rerunfailures takes their failures back, which it can do only in its own process."""
    kept: list[pytest.TestReport] = []
    for report in reports:
        if str(report.outcome) == "rerun":
            kept = [earlier for earlier in kept if not (earlier.failed and internals.is_subtest(earlier))]
        kept.append(report)
    return kept


def childs_warnings(ending: Ending) -> Iterator[warnings.WarningMessage]:
    for event in ending.events:
        if isinstance(event, Warned):
            # The parent imports nothing for it, and the class may take other arguments than a message.
            category = getattr(sys.modules.get(event.module), event.category, Warning)
            yield warnings.WarningMessage(event.message, category, event.file, event.line)


def mishap_of(item: pytest.Item, ending: Ending, reports: list[pytest.TestReport]) -> str | None:
    """What went wrong with the child, apart from its test's own failure."""
    if ending.was_stuck:
        mishap = f"the test's own process hung {_moment(ending)}, and was killed."
    elif ending.has_finished and reports and _is_explained(ending.status, reports):
        return None
    else:
        mishap = f"the test's own process {_manner(ending.status)} {_moment(ending)}."
    limit = item.stash.get(LIMIT, None)
    if limit and (ending.was_stuck or _was_ended_by_timer(ending, limit.seconds)):
        return f"{limit.message}\n{mishap}"
    return mishap


def _was_ended_by_timer(ending: Ending, limit: float) -> bool:
    """Timers end a process with the status of a failed test, and may leave it no time to say why."""
    was_in_test = ending.has_begun and not ending.has_finished
    return was_in_test and ending.status == pytest.ExitCode.TESTS_FAILED and ending.seconds_in_try >= limit


def _is_explained(status: int, reports: list[pytest.TestReport]) -> bool:
    if status == pytest.ExitCode.TESTS_FAILED:
        return any(report.failed for report in reports)
    return status == pytest.ExitCode.OK


def _manner(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited {status}"


def _moment(ending: Ending) -> str:
    if ending.has_finished:
        return "after the test"
    if ending.has_begun:
        return "during the test"
    return "before the test began"


def failure_reports(
    item: pytest.Item, mishap: str, ending: Ending, reports: list[pytest.TestReport]
) -> list[pytest.TestReport]:
    """They replace the child's `reports`, and keep the errors and the output in those."""
    errors = [event.error for event in ending.events if isinstance(event, Broke)]
    errors += [report.longreprtext for report in reports if not (report.passed or report.skipped)]
    fail = partial(pytest.fail, "\n\n".join([mishap, *errors]), pytrace=False)
    call = pytest.TestReport.from_item_and_call(item, pytest.CallInfo.from_call(fail, "call"))
    call.duration = ending.seconds
    _, line_from_0, _ = item.location
    internals.move_crash(call, str(item.path), (line_from_0 or 0) + 1)  # or it would be in pytest's own code
    if reports:
        call.sections = reports[-1].sections
    return [_passed(item, "setup"), call, _passed(item, "teardown")]


def _passed(item: pytest.Item, when: Literal["setup", "teardown"]) -> pytest.TestReport:
    return pytest.TestReport.from_item_and_call(item, pytest.CallInfo.from_call(lambda: None, when))
