"""What a report says, in whichever format."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from shardctl.errors import count
from shardctl.results.causes import Cause, causes_of
from shardctl.results.machine_time import cost_in_words
from shardctl.results.report.rows import Allocation, Predict, ShardRow, shares_of, tally
from shardctl.results.timing import TimeSpent
from shardctl.results.verdict import ShardResults, Verdict
from shardctl.shell import quote

Allocations = Callable[[ShardResults], Allocation]


@dataclass(frozen=True)
class Report:
    """Each part is worked out from the verdict when a format first asks for it."""

    verdict: Verdict
    predict: Predict | None = None
    allocations: Allocations = lambda shard: Allocation()
    #: The total in words, if the shards' coverage has been combined.
    coverage: str | None = None
    #: What `shardctl report` takes to make it again.
    arguments: Sequence[str] = ("RESULTS",)

    @property
    def how_to_see_all(self) -> str:
        """For an output that has left something out."""
        return f"`shardctl report {' '.join(map(quote, self.arguments))} --all` lists everything."

    @property
    def ok(self) -> bool:
        return self.verdict.ok

    @property
    def notes(self) -> list[str]:
        return self.verdict.notes

    @cached_property
    def shards(self) -> list[ShardRow]:
        return [ShardRow.of(shard, self.predict, self.allocations(shard)) for shard in self.verdict.shards]

    @cached_property
    def causes(self) -> list[Cause]:
        return causes_of(self.verdict.failed)

    @cached_property
    def flaky_causes(self) -> list[Cause]:
        return causes_of(self.verdict.flaky)

    @property
    def word(self) -> str:
        return "PASSED" if self.ok else "FAILED"

    @cached_property
    def totals(self) -> str:
        """Such as `3 passed, 1 failed in 2 shards`."""
        outcomes: Counter[str] = Counter()
        for row in self.shards:
            outcomes.update(row.outcomes)
        text = tally(outcomes, missing=sum(row.missing for row in self.shards))
        if not self.shards:
            return text
        return f"{text} in {count(len(self.shards), 'shard')}"

    @property
    def remark(self) -> str:
        """For a headline that stands above the findings: what its totals do not show, such as `; 2 flaky`."""
        verdict = self.verdict
        text = ""
        if verdict.flaky:
            text += f"; {len(verdict.flaky):,} flaky"
        if self.shards and not (verdict.ok or verdict.failed or verdict.missing):
            findings = (verdict.problems, verdict.missing_shards, verdict.doubled, verdict.unplanned)
            text += f"; {count(sum(map(len, findings)), 'problem')}"
        return text

    @property
    def headline(self) -> str:
        return f"{self.word}: {self.totals}"

    @cached_property
    def spent(self) -> TimeSpent | None:
        """Of all shards that tell it."""
        known = [row.time.spent for row in self.shards if row.time.spent]
        return TimeSpent.sum(known) if known else None

    @property
    def is_cut_off(self) -> bool:
        return any(row.time.is_cut_off for row in self.shards)

    def figure_lines(self) -> list[str]:
        if self.coverage:
            return [*self._time_lines(), f"coverage: {self.coverage}"]
        return self._time_lines()

    def _time_lines(self) -> list[str]:
        """Where the time went, and what it cost."""
        if not self.shards:
            return []
        machine_hours = [row.machine_hours for row in self.shards]
        gpu_hours = [row.gpu_hours for row in self.shards]
        cost = f"cost: {cost_in_words(machine_hours, gpu_hours, self.is_cut_off)}"
        if self.spent is None:
            return [cost]
        shares = [f"{share:.0%} {part}" for part, share in shares_of(self.spent).items()]
        return [f"time: {', '.join(shares)}", cost]

    @cached_property
    def waived(self) -> dict[str, list[str]]:
        """The waived tests of each bug."""
        waived: dict[str, list[str]] = defaultdict(list)
        for shard in self.verdict.shards:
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


def places_of(cause: Cause, mark_up: Callable[[str], str] = str) -> str:
    """Such as ` at conftest.py:9 and 2 other places`. Empty if none is known."""
    if not cause.raised_at:
        return ""
    first, *others = cause.raised_at
    if others:
        return f" at {mark_up(first)} and {count(len(others), 'other place')}"
    return f" at {mark_up(first)}"


def likeness_of(cause: Cause) -> str:
    """Says whether the one message that is shown is every test's, word for word."""
    return "with messages like" if cause.messages_differ else "with"
