"""The report as Markdown, for a job summary. What matters most comes first, since its end may be cut."""

from collections.abc import Iterable, Iterator, Sequence

from shardctl.results.causes import Cause
from shardctl.results.lines import BRIEF, Cutter, Limits, flaky_lines, other_causes, problem_lines
from shardctl.results.report.rows import table_of
from shardctl.results.report.summary import Report, likeness_of, places_of
from shardctl.text import clipped, code

#: GitHub refuses a step's summary of more than 1 MiB. This leaves room for a few lines of the step's own.
_MAX_BYTES = 1_000_000
#: So that no one id or message can take all of that.
_MAX_INLINE = 1000
_MAX_MESSAGE = 10_000


def as_markdown(report: Report, limits: Limits = BRIEF) -> str:
    cutter = Cutter(limits)
    lines = []
    room = _MAX_BYTES
    for line in _lines(report, cutter):
        room -= len(line.encode()) + len("\n")
        if room < 0:
            cutter.has_cut = True
            lines += ["", "The rest does not fit into a job summary."]
            break
        lines.append(line)
    if cutter.has_cut:
        lines += ["", report.how_to_see_all]
    return "\n".join(lines)


def _lines(report: Report, cutter: Cutter) -> Iterator[str]:
    """The text is whole after any of them, so a code block counts as one."""
    yield f"## {report.headline}{report.remark}"
    yield from _section("Problems", _bullets(map(_code, problem_lines(report.verdict, cutter))))
    yield from _section("Failures", _failures(report, cutter))
    yield from _section("Flaky", _bullets(map(_code, flaky_lines(report.flaky_causes, cutter))))
    if report.shards:
        yield from _section("Shards", [*_table(report), "", *_bullets(report.figure_lines())])
    yield from _section("Waived", _bullets(_waived(report, cutter)))
    yield from _section("Notes", _bullets(map(_code, report.notes)))


def _section(title: str, lines: Sequence[str]) -> list[str]:
    if not lines:
        return []
    return ["", f"### {title}", "", *lines]


def _table(report: Report) -> list[str]:
    headings, *shards = table_of(report.shards)
    rows = [headings, ["---", "---", *["--:"] * len(headings[2:])]]
    for name, *figures in shards:
        rows.append([_code(name).replace("|", r"\|"), *figures])
    return [f"| {' | '.join(row)} |" for row in rows]


def _failures(report: Report, cutter: Cutter) -> list[str]:
    causes = cutter.causes(report.causes)
    lines = []
    for cause in causes.shown:
        lines += ["", *_cause(cause, cutter)]
    for line in other_causes(causes, "failure"):
        lines += ["", line]
    return lines[1:]


def _cause(cause: Cause, cutter: Cutter) -> list[str]:
    first = cause.first
    places = places_of(cause, _code)
    text = "\n".join(cutter.message(first))
    message = code(clipped(text, _MAX_MESSAGE), block=True)
    if len(cause.failures) == 1:
        return [f"**{first.outcome}** {_code(first.test)} in {_code(first.place)}{places}", "", message]
    failures = cutter.tests(cause.failures)
    tests = [f"{_code(failure.test)} in {_code(failure.place)}" for failure in failures.shown]
    head = f"**{len(cause.failures):,} {first.outcome}**{places} {likeness_of(cause)}:"
    return [head, "", message, "", *_bullets(tests + failures.more())]


def _waived(report: Report, cutter: Cutter) -> list[str]:
    bugs = cutter.cut(list(report.waived), cutter.limits.problems)
    lines = []
    for bug in bugs.shown:
        tests = [_code(test) for test in report.waived[bug]]
        lines.append(f"{_code(bug)}: {cutter.in_one_line(tests)}")
    return lines + bugs.more("bugs")


def _code(text: str) -> str:
    return code(clipped(text, _MAX_INLINE))


def _bullets(items: Iterable[str]) -> list[str]:
    return [f"- {item}" for item in items]
