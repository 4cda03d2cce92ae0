"""The table of shards: what each one ran, how long that took, and what it cost."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from shardctl.results.machine_time import Hardware, show_hours
from shardctl.results.timing import JobEnd, Life, ShardTime, TimeSpent, lives_of, time_of
from shardctl.results.verdict import ShardResults
from shardctl.timespans import show_span

#: The seconds that these tests should take, where no plan says.
Predict = Callable[[Collection[str]], float | None]
#: The headings of the fields of `TimeSpent`.
PARTS = ("start-up", "set-up", "tests", "idle")


class Allocation(NamedTuple):
    """What a shard's records do not say, and its stage or its job does."""

    hardware: Hardware = Hardware()
    job_end: JobEnd | None = None


class ShardRow(NamedTuple):
    name: str
    #: How many tests had each outcome, and how many have no result.
    outcomes: dict[str, int]
    missing: int
    predicted: float | None
    #: The time that a prediction is about: that of its imports and tests, without pytest's own start.
    actual: float
    time: ShardTime
    hardware: Hardware
    lives: Sequence[Life]

    @classmethod
    def of(cls, shard: ShardResults, predict: Predict | None, allocation: Allocation) -> "ShardRow":
        outcomes = Counter([result.outcome for result in shard.results])
        predicted = shard.estimate
        if predicted is None and predict is not None:
            predicted = predict(shard.expected)
        lives = lives_of(shard.sessions, allocation.job_end)
        time = time_of(lives)
        return cls(
            name=shard.name,
            outcomes={str(outcome): number for outcome, number in outcomes.items()},
            missing=len(shard.missing),
            predicted=predicted,
            actual=_actual(shard),
            time=time,
            hardware=allocation.hardware._replace(nodes=max(allocation.hardware.nodes, time.hosts)),
            lives=lives,
        )

    @property
    def machine_hours(self) -> float | None:
        return self.hardware.machine_hours(self.time.wall)

    @property
    def gpu_hours(self) -> float | None:
        return self.hardware.gpu_hours(self.time.wall)

    def cells(self) -> dict[str, str | None]:
        """By their headings. None where a column does not apply to it."""
        wall = _span(self.time.wall)
        if wall and self.time.is_cut_off:
            wall += "+"
        parts = self.time.spent or [None] * len(PARTS)
        return {
            "shard": self.name,
            "results": tally(self.outcomes, self.missing),
            "predicted": _span(self.predicted or None),
            "actual": _span(self.actual if self.lives else None),
            "wall": wall,
            **dict(zip(PARTS, map(_span, parts), strict=True)),
            "GPU-hours": show_hours(self.gpu_hours) if self.hardware.gpus else None,
        }


def table_of(rows: Sequence[ShardRow]) -> list[list[str]]:
    """The headings and then the rows. A column is left out if it applies to no shard."""
    if not rows:
        return []
    cells = [row.cells() for row in rows]
    headings = [heading for heading in cells[0] if any(one[heading] for one in cells)]
    return [headings, *([one[heading] or "-" for heading in headings] for one in cells)]


def tally(outcomes: Mapping[str, int], missing: int) -> str:
    """Such as `3 passed, 1 failed, 2 missing`."""
    by_number = sorted(outcomes.items(), key=lambda item: -item[1])
    parts = [f"{number:,} {outcome}" for outcome, number in by_number]
    if missing:
        parts.append(f"{missing:,} missing")
    return ", ".join(parts) or "no results"


def shares_of(spent: TimeSpent) -> dict[str, float]:
    """Each part's share of the whole, by its heading."""
    whole = sum(spent) or 1
    return {heading: seconds / whole for heading, seconds in zip(PARTS, spent, strict=True)}


def _span(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return show_span(seconds)


def _actual(shard: ShardResults) -> float:
    """Of several attempts, only the results that stand are counted."""
    if len(shard.sessions) == 1:
        return shard.sessions[0].seconds
    return sum(result.seconds for result in shard.results)
