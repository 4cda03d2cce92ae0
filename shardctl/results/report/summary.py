"""What a report says, in whichever format. `Report` is also the JSON format, so its fields are public."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from shardctl.errors import count
from shardctl.results.lines import problem_lines
from shardctl.results.verdict import Failure, ShardResults, Verdict
from shardctl.timespans import show_span

#: Where a list could be as long as the suite, only this many of its items are shown.
MAX_LISTED = 50
#: The headings of `ShardRow.cells`.
COLUMNS = ("shard", "results", "predicted", "actual")
#: The seconds that these tests should take, where no plan says.
Predict = Callable[[Collection[str]], float | None]


class ShardRow(NamedTuple):
    name: str
    #: How many tests had each outcome, and how many have no result.
    outcomes: dict[str, int]
    missing: int
    predicted: float | None
    #: The time in its tests, so without pytest's start-up and collection.
    actual: float

    def cells(self) -> list[str]:
        predicted = show_span(self.predicted) if self.predicted else "-"
        return [self.name, _tally(self.outcomes, self.missing), predicted, show_span(self.actual)]


class Report(NamedTuple):
    ok: bool
    headline: str
    shards: list[ShardRow]
    failures: list[Failure]
    problems: list[str]
    #: The waived tests of each bug.
    waived: dict[str, list[str]]
    flaky: list[Failure]
    notes: list[str]


def summarize(verdict: Verdict, predict: Predict | None = None) -> Report:
    rows = [_row(shard, predict) for shard in verdict.shards]
    return Report(
        ok=verdict.ok,
        headline=_headline(verdict, rows),
        shards=rows,
        failures=verdict.failed,
        problems=problem_lines(verdict, MAX_LISTED),
        waived=_waived(verdict),
        flaky=verdict.flaky,
        notes=verdict.notes,
    )


def _row(shard: ShardResults, predict: Predict | None) -> ShardRow:
    outcomes = Counter(result.outcome for result in shard.results)
    predicted = shard.estimate
    if predicted is None and predict is not None:
        predicted = predict(shard.expected)
    return ShardRow(
        name=shard.name,
        outcomes={str(outcome): number for outcome, number in outcomes.items()},
        missing=len(shard.missing),
        predicted=predicted,
        actual=_actual(shard),
    )


def _actual(shard: ShardResults) -> float:
    """Of several attempts, only the results that stand are counted."""
    if len(shard.sessions) == 1:
        return shard.sessions[0].seconds
    return sum(result.seconds for result in shard.results)


def _headline(verdict: Verdict, rows: list[ShardRow]) -> str:
    outcomes: Counter[str] = Counter()
    for row in rows:
        outcomes.update(row.outcomes)
    totals = _tally(dict(outcomes.most_common()), missing=sum(row.missing for row in rows))
    word = "PASSED" if verdict.ok else "FAILED"
    return f"{word}: {totals} in {count(len(rows), 'shard')}"


def _tally(outcomes: Mapping[str, int], missing: int) -> str:
    """Such as `3 passed, 1 failed, 2 missing`."""
    parts = [f"{number:,} {outcome}" for outcome, number in outcomes.items()]
    if missing:
        parts.append(f"{missing:,} missing")
    return ", ".join(parts) or "no results"


def _waived(verdict: Verdict) -> dict[str, list[str]]:
    waived: dict[str, list[str]] = defaultdict(list)
    for shard in verdict.shards:
        for result in shard.results:
            waiver = result.details.waiver
            if waiver is None:
                continue
            if waiver.is_lifted:
                waived[waiver.bug].append(f"{result.id} (ran: {result.outcome})")
            elif waiver.inside:
                waived[waiver.bug].append(f"{result.id} (inside it: {', '.join(waiver.inside)})")
            else:
                waived[waiver.bug].append(result.id)
    return dict(waived)
