"""The report for a terminal or a log. The headline comes last, where a reader of a log looks."""

from shardctl.results.causes import Cause
from shardctl.results.lines import (
    BRIEF,
    Cutter,
    Limits,
    failure_line,
    flaky_lines,
    other_causes,
    problem_lines,
)
from shardctl.results.report.rows import table_of
from shardctl.results.report.summary import Report, likeness_of, places_of
from shardctl.results.verdict import Failure
from shardctl.text import aligned


def as_text(report: Report, limits: Limits = BRIEF) -> str:
    cutter = Cutter(limits)
    sections = [
        aligned(table_of(report.shards)),
        report.figure_lines(),
        _waived(report, cutter),
        flaky_lines(report.flaky_causes, cutter),
        *_failures(report, cutter),
        problem_lines(report.verdict, cutter),
    ]
    if cutter.has_cut:
        sections.append([report.how_to_see_all])
    sections.append([report.headline])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _waived(report: Report, cutter: Cutter) -> list[str]:
    bugs = cutter.cut(list(report.waived), cutter.limits.problems)
    lines = [f"waived for {bug}: {cutter.in_one_line(report.waived[bug])}" for bug in bugs.shown]
    return lines + bugs.more("bugs with waived tests")


def _failures(report: Report, cutter: Cutter) -> list[list[str]]:
    causes = cutter.causes(report.causes)
    return [*(_cause(cause, cutter) for cause in causes.shown), other_causes(causes, "failure")]


def _cause(cause: Cause, cutter: Cutter) -> list[str]:
    if len(cause.failures) == 1:
        return [failure_line(cause.first) + places_of(cause), *_message(cause.first, cutter)]
    lines = [f"{len(cause.failures):,} {cause.first.outcome}{places_of(cause)} {likeness_of(cause)}:"]
    lines += _message(cause.first, cutter)
    failures = cutter.tests(cause.failures)
    for failure in failures.shown:
        lines.append(f"    {failure.test} ({failure.place})")
        if cutter.limits.tests is None and failure.message != cause.first.message:
            lines += [f"    {line}" for line in _message(failure, cutter)]
    return lines + [f"    {line}" for line in failures.more()]


def _message(failure: Failure, cutter: Cutter) -> list[str]:
    return [f"    | {line}".rstrip() for line in cutter.message(failure)]
