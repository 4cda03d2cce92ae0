"""One summary of all shards, as text, Markdown or a page."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.durations.results import BAD_OUTCOMES, Attempt
from shardctl.durations.setups import Learned
from shardctl.durations.verify import Failure, ShardResults, Verification
from shardctl.errors import count, some
from shardctl.text import aligned, code, printable
from shardctl.timespans import show_span

MAX_LISTED = 50
_TIMELINE_STEPS = 400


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


def tally(outcomes: Mapping[str, int]) -> str:
    return (
        ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.items() if number) or "no results"
    )


def problems_of(found: Verification, limit: int | None = None) -> Iterator[str]:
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


def _row(shard: ShardResults, durations: Mapping[str, float], setups: Collection[Learned]) -> ShardRow:
    results = shard.results.values()
    predicted = shard.estimate
    if predicted is None and durations and shard.expected:
        known = [durations[test] for test in shard.expected if test in durations]
        shared = sum(setup.seconds for setup in setups if not shard.results.keys().isdisjoint(setup.tests))
        predicted = sum(known) / len(known) * len(shard.expected) + shared if known else None
    actual = sum(sum(map(itemgetter(phase), results)) for phase in (3, 4, 5))
    return ShardRow(
        shard.name, dict(Counter(map(itemgetter(2), results))), len(shard.missing()), predicted, actual
    )


def summarize(
    found: Verification, durations: Mapping[str, float] = {}, setups: Collection[Learned] = ()
) -> Report:
    """`durations` and `setups` give the prediction where no plan does."""
    rows = [_row(shard, durations, setups) for shard in found.shards]
    outcomes = sum((Counter(row.outcomes) for row in rows), Counter[str]())
    waived: dict[str, list[str]] = {}
    for shard in found.shards:
        for result in filter(itemgetter(8), shard.results.values()):
            if result.extra and "bug" in result.extra:
                lifted = f" (ran: {result.outcome})" if result.extra["lifted"] else ""
                waived.setdefault(result.extra["bug"], []).append(result.id + lifted)
    totals = tally(dict(outcomes.most_common()) | {"missing": len(found.missing)})
    headline = f"{'PASSED' if found.ok else 'FAILED'}: {totals} in {count(len(rows), 'shard')}"
    return Report(found.ok, headline, rows, found.failed, list(problems_of(found, MAX_LISTED)), waived)


_HEADERS = ("shard", "results", "predicted", "actual")


def _cells(row: ShardRow) -> list[str]:
    predicted = show_span(row.predicted) if row.predicted else "-"
    return [row.name, tally(row.outcomes | {"missing": row.missing}), predicted, show_span(row.actual)]


def failure_lines(failure: Failure) -> list[str]:
    where = f" at {failure.where}" if failure.where else ""
    head = f"{failure.outcome}: {failure.test} ({failure.shard}){where}"
    return [head, *(f"    | {line}" for line in printable(failure.message).splitlines()[:10])]


def as_text(report: Report) -> str:
    sections = [
        aligned([_HEADERS, *map(_cells, report.shards)]),
        [f"waived for {bug}: {some(tests, 3)}" for bug, tests in report.waived.items()],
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
        lines += ["", f"**{failure.outcome}** {code(failure.test)} in {code(failure.shard)}{where}", ""]
        lines.append(code(failure.message, block=True))
    if report.failures[MAX_LISTED:]:
        lines += ["", f"... and {len(report.failures) - MAX_LISTED:,} more."]
    if report.problems:
        lines += ["", "### Problems", "", *(f"- {code(problem)}" for problem in report.problems)]
    if report.waived:
        lines += ["", "### Waived", ""]
        lines += [f"- {code(bug)}: {some(list(map(code, tests)))}" for bug, tests in report.waived.items()]
    return "\n".join(lines)


def _bars(attempt: Attempt, origin: float, span: float) -> Iterator[dict[str, Any]]:
    """A bar for each test, but neighbours too short to see share one, so that any run stays a small page."""
    step, offset = span / _TIMELINE_STEPS, attempt.started - origin
    groups: list[list[Any]] = []  # the first result, the end, how many
    limit = -1.0
    for result in attempt.results:
        end = result[1] + result[3] + result[4] + result[5]
        if end < limit and result[2] not in BAD_OUTCOMES:
            groups[-1][1] = end
            groups[-1][2] += 1
        elif result[2] not in BAD_OUTCOMES or len(groups) < 3 * _TIMELINE_STEPS:
            groups.append([result, end, 1])
            limit = -1.0 if result[2] in BAD_OUTCOMES else result[1] + step
    for first, end, tests in groups:
        label = f"{first.id}: {first.outcome}" if tests == 1 else f"{first.id} and {tests - 1:,} more"
        yield {
            "left": 100 * (offset + first.start) / span,
            "width": 100 * (end - first.start) / span,
            "kind": "bad"
            if first.outcome in BAD_OUTCOMES
            else "good"
            if first.outcome == "passed" or tests > 1
            else "other",
            "title": f"{label}, {show_span(end - first.start)}",
        }


def as_html(report: Report, found: Verification) -> str:
    import jinja2

    attempts = [attempt for shard in found.shards for attempt in shard.attempts]
    origin = min((attempt.started for attempt in attempts), default=0.0)
    span = max([attempt.ended - origin for attempt in attempts] + [0.001])
    lanes = [
        {"name": shard.name if number == 0 else "", "bars": bars}
        for shard in found.shards
        for number, bars in enumerate(
            [list(_bars(attempt, origin, span)) for attempt in shard.attempts] or [[]]
        )
    ]
    source = (Path(__file__).parent / "templates" / "report.html").read_text(encoding="utf-8")
    page: jinja2.Template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return page.render(
        report=report,
        headers=_HEADERS,
        rows=map(_cells, report.shards),
        lanes=lanes,
        ticks=[show_span(span * quarter / 4) if quarter else "0" for quarter in range(5)],
    )
