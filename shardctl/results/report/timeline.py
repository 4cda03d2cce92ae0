"""The timeline of a run: a lane for each pytest process, and in it a bar for each test.

Any run must stay a small page. So the width is divided into steps, and the tests that end within a step of
a bar's start join that bar. A failure never joins one: it has a bar to itself, until its lane is full.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shardctl.enums import StrEnum
from shardctl.results.result import FAILURES, Outcome, Result
from shardctl.results.verdict import ShardResults, Verdict
from shardctl.timespans import show_span

_STEPS = 400
#: A lane with this many bars gets no more for failures.
_FULL_LANE = 3 * _STEPS
#: The span of a run that took no time, which could not be divided by.
_MIN_SECONDS = 0.001
_TICKS_AFTER_ZERO = 4


class Colour(StrEnum):
    """The values are classes in the page's style sheet."""

    GOOD = "good"
    BAD = "bad"
    OTHER = "other"


class Bar(NamedTuple):
    #: In percent of the timeline's width.
    left: float
    width: float
    colour: Colour
    title: str


class Lane(NamedTuple):
    #: The shard's name in its first lane, and empty in its others.
    name: str
    bars: list[Bar]


class Timeline(NamedTuple):
    lanes: list[Lane]
    #: The labels of the time axis, evenly spaced.
    ticks: list[str]


class _Axis(NamedTuple):
    #: When the first session started, and the seconds from then until the last one ended.
    started: float
    seconds: float

    def percent(self, seconds: float) -> float:
        return 100 * seconds / self.seconds


@dataclass
class _Stretch:
    """A test, or several neighbours that are too short to see apart. Times count from the session's start."""

    first: Result
    end: float
    tests: int = 1

    @property
    def colour(self) -> Colour:
        if self.first.outcome in FAILURES:
            return Colour.BAD
        if self.first.outcome is Outcome.PASSED or self.tests > 1:
            return Colour.GOOD
        return Colour.OTHER

    def bar(self, session_started: float, axis: _Axis) -> Bar:
        seconds = self.end - self.first.start
        if self.tests == 1:
            label = f"{self.first.id}: {self.first.outcome}"
        else:
            label = f"{self.first.id} and {self.tests - 1:,} more"
        return Bar(
            left=axis.percent(session_started - axis.started + self.first.start),
            width=axis.percent(seconds),
            colour=self.colour,
            title=f"{label}, {show_span(seconds)}",
        )


def timeline_of(verdict: Verdict) -> Timeline:
    axis = _axis(verdict)
    lanes = []
    for shard in verdict.shards:
        lanes += _lanes(shard, axis)
    ticks = [show_span(axis.seconds * tick / _TICKS_AFTER_ZERO) for tick in range(1, _TICKS_AFTER_ZERO + 1)]
    return Timeline(lanes, ["0", *ticks])


def _axis(verdict: Verdict) -> _Axis:
    sessions = [session for shard in verdict.shards for session in shard.sessions]
    started = min((session.header.started for session in sessions), default=0.0)
    ended = max((session.ended for session in sessions), default=0.0)
    return _Axis(started, max(ended - started, _MIN_SECONDS))


def _lanes(shard: ShardResults, axis: _Axis) -> list[Lane]:
    """A shard that never started has one empty lane."""
    rows = []
    for session in shard.sessions:
        for results in session.lanes:
            stretches = _stretches(results, step=axis.seconds / _STEPS)
            rows.append([stretch.bar(session.header.started, axis) for stretch in stretches])
    first, *others = rows or [[]]
    return [Lane(shard.name, first), *(Lane("", bars) for bars in others)]


def _stretches(results: Sequence[Result], step: float) -> list[_Stretch]:
    stretches: list[_Stretch] = []
    growing: _Stretch | None = None
    for result in results:
        end = result.start + result.seconds
        if result.outcome in FAILURES:
            if len(stretches) < _FULL_LANE:
                stretches.append(_Stretch(result, end))
                growing = None
        elif growing is not None and end < growing.first.start + step:
            growing.end = end
            growing.tests += 1
        else:
            growing = _Stretch(result, end)
            stretches.append(growing)
    return stretches
