"""One summary of all shards, as text, Markdown or a page."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.errors import count, some
from shardctl.results.findings import Failure, ShardResults, Verdict
from shardctl.results.result import FAILURES, Outcome, Result
from shardctl.text import aligned, code, printable
from shardctl.timespans import show_span

MAX_LISTED = 50
_TIMELINE_STEPS = 400
#: The seconds that these tests should take, where no plan says.
Predict = Callable[[Collection[str]], float | None]


class ShardRow(NamedTuple):
    name: str
    outcomes: dict[str, int]
    missing: int
    predicted: float | None
    #: The time in its tests, so without pytest's start-up and collection.
    actual: float


class Report(NamedTuple):
    ok: bool
    headline: str
    shards: list[ShardRow]
    failures: list[Failure]
    problems: list[str]
    waived: dict[str, list[str]]
    flaky: list[Failure]
    notes: list[str]


def tally(outcomes: Mapping[str, int]) -> str:
    return (
        ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.items() if number) or "no results"
    )


def problems_of(found: Verdict, limit: int | None = None) -> Iterator[str]:
    """All that is amiss besides failures, a line each."""
    yield from found.problems
    yield from (f"missing shard: {name}" for name in found.missing_shards)
    kinds: dict[str, Mapping[str, Any]] = {
        "missing": found.missing,
        "doubled": found.doubled,
        "unplanned": found.unplanned,
    }
    for kind, tests in kinds.items():
        for test, shards in list(tests.items())[:limit]:
            yield f"{kind}: {test} ({shards if isinstance(shards, str) else ', '.join(shards)})"
        if limit is not None and len(tests) > limit:
            yield f"... and {len(tests) - limit:,} more {kind}"


def _row(shard: ShardResults, predict: Predict) -> ShardRow:
    return ShardRow(
        name=shard.name,
        outcomes={
            str(outcome): n for outcome, n in Counter(result.outcome for result in shard.results).items()
        },
        missing=len(shard.missing),
        predicted=predict(shard.expected) if shard.estimate is None else shard.estimate,
        actual=sum(result.seconds for result in shard.results),
    )


def _waived(verdict: Verdict) -> dict[str, list[str]]:
    waived: dict[str, list[str]] = {}
    for shard in verdict.shards:
        for result in shard.results:
            if waiver := result.details.waiver:
                lifted = f" (ran: {result.outcome})" if waiver.is_lifted else ""
                waived.setdefault(waiver.bug, []).append(result.id + lifted)
    return waived


def summarize(verdict: Verdict, predict: Predict = lambda tests: None) -> Report:
    rows = [_row(shard, predict) for shard in verdict.shards]
    outcomes = sum((Counter(row.outcomes) for row in rows), Counter[str]())
    totals = tally(dict(outcomes.most_common()) | {"missing": sum(row.missing for row in rows)})
    return Report(
        ok=verdict.ok,
        headline=f"{'PASSED' if verdict.ok else 'FAILED'}: {totals} in {count(len(rows), 'shard')}",
        shards=rows,
        failures=verdict.failed,
        problems=list(problems_of(verdict, MAX_LISTED)),
        waived=_waived(verdict),
        flaky=verdict.flaky,
        notes=verdict.notes,
    )


_HEADERS = ("shard", "results", "predicted", "actual")


def _cells(row: ShardRow) -> list[str]:
    predicted = show_span(row.predicted) if row.predicted else "-"
    return [row.name, tally(row.outcomes | {"missing": row.missing}), predicted, show_span(row.actual)]


def failure_lines(failure: Failure) -> list[str]:
    where = f" at {failure.where}" if failure.where else ""
    head = f"{failure.outcome}: {failure.test} ({failure.place}){where}"
    return [head, *(f"    | {line}" for line in printable(failure.message).splitlines()[:10])]


def flaky_line(failure: Failure) -> str:
    cause = printable(failure.message).partition("\n")[0]
    return f"flaky: {failure.test} ({failure.place})" + (
        f", which first failed with: {cause}" if cause else ""
    )


def as_text(report: Report) -> str:
    sections = [
        aligned([_HEADERS, *map(_cells, report.shards)]),
        [f"waived for {bug}: {some(tests, 3)}" for bug, tests in report.waived.items()],
        list(map(flaky_line, report.flaky)),
        [line for failure in report.failures for line in failure_lines(failure)],
        report.problems,
        [report.headline],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def as_markdown(report: Report) -> str:
    rows = [[code(name).replace("|", r"\|"), *rest] for name, *rest in map(_cells, report.shards)]
    lines = [
        f"## {report.headline}",
        "",
        *(f"| {' | '.join(row)} |" for row in (_HEADERS, ["---"] * 4, *rows)),
    ]
    if report.failures:
        lines += ["", "### Failures"]
    for failure in report.failures[:MAX_LISTED]:  # GitHub takes 1 MiB for a job summary
        where = f" at {code(failure.where)}" if failure.where else ""
        lines += ["", f"**{failure.outcome}** {code(failure.test)} in {code(failure.place)}{where}", ""]
        lines.append(code(failure.message, block=True))
    if report.failures[MAX_LISTED:]:
        lines += ["", f"... and {len(report.failures) - MAX_LISTED:,} more."]
    if report.problems:
        lines += ["", "### Problems", "", *(f"- {code(problem)}" for problem in report.problems)]
    if report.flaky:
        lines += ["", "### Flaky", "", *(f"- {code(flaky_line(one))}" for one in report.flaky[:MAX_LISTED])]
    if report.waived:
        lines += ["", "### Waived", ""]
        lines += [f"- {code(bug)}: {some(list(map(code, tests)))}" for bug, tests in report.waived.items()]
    return "\n".join(lines)


class _Bar(NamedTuple):
    """A test, or several neighbours that are too short to see apart."""

    first: Result
    end: float
    tests: int = 1

    @property
    def kind(self) -> str:
        if self.first.outcome in FAILURES:
            return "bad"
        return "good" if self.first.outcome is Outcome.PASSED or self.tests > 1 else "other"

    @property
    def title(self) -> str:
        first = self.first
        label = (
            f"{first.id}: {first.outcome}" if self.tests == 1 else f"{first.id} and {self.tests - 1:,} more"
        )
        return f"{label}, {show_span(self.end - first.start)}"


def _bars(lane: Sequence[Result], offset: float, span: float) -> list[dict[str, Any]]:
    """Any run stays a small page."""
    bars: list[_Bar] = []
    joins_until = -1.0
    for result in lane:
        end, is_bad = result.start + result.seconds, result.outcome in FAILURES
        if end < joins_until and not is_bad:
            bars[-1] = _Bar(bars[-1].first, end, bars[-1].tests + 1)
        elif not is_bad or len(bars) < 3 * _TIMELINE_STEPS:
            bars.append(_Bar(result, end))
            joins_until = -1.0 if is_bad else result.start + span / _TIMELINE_STEPS
    return [
        {
            "left": 100 * (offset + bar.first.start) / span,
            "width": 100 * (bar.end - bar.first.start) / span,
            "kind": bar.kind,
            "title": bar.title,
        }
        for bar in bars
    ]


def as_html(report: Report, verdict: Verdict) -> str:
    import jinja2

    sessions = [session for shard in verdict.shards for session in shard.sessions]
    origin = min((session.header.started for session in sessions), default=0.0)
    span = max([session.ended - origin for session in sessions] + [0.001])
    lanes = []
    for shard in verdict.shards:
        own = [_bars(lane, one.header.started - origin, span) for one in shard.sessions for lane in one.lanes]
        lanes += [{"name": "" if at else shard.name, "bars": bars} for at, bars in enumerate(own or [[]])]
    source = (Path(__file__).parent / "templates" / "report.html").read_text(encoding="utf-8")
    page: jinja2.Template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return page.render(
        report=report,
        headers=_HEADERS,
        rows=map(_cells, report.shards),
        lanes=lanes,
        ticks=[show_span(span * quarter / 4) if quarter else "0" for quarter in range(5)],
    )
