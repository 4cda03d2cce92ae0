"""The report for a terminal or a log. The headline comes last, where a reader of a log looks."""

from shardctl.errors import some
from shardctl.results.lines import failure_line, flaky_line
from shardctl.results.report.summary import COLUMNS, Report
from shardctl.results.verdict import Failure
from shardctl.text import aligned, printable

_MAX_MESSAGE_LINES = 10
_MAX_TESTS_OF_A_BUG = 3


def as_text(report: Report) -> str:
    sections = [
        aligned([COLUMNS, *(row.cells() for row in report.shards)]),
        [f"waived for {bug}: {some(tests, _MAX_TESTS_OF_A_BUG)}" for bug, tests in report.waived.items()],
        [flaky_line(failure) for failure in report.flaky],
        [_with_message(failure) for failure in report.failures],
        report.problems,
        [report.headline],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _with_message(failure: Failure) -> str:
    text = failure_line(failure)
    if failure.where:
        text += f" at {failure.where}"
    for line in printable(failure.message).splitlines()[:_MAX_MESSAGE_LINES]:
        text += f"\n    | {line}"
    return text
