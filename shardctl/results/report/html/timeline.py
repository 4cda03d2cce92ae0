"""The timeline of a run: a lane for each pytest process, and in it a bar for each test and each set-up.

Any run must stay a small page. So the width is divided into steps, and the tests that end within a step of
a bar's start join that bar. A failure has a bar to itself until its lane is full. After that it joins
others too, and turns their bar red. Time in which no shard ran, as before a rerun, is left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shardctl.enums import StrEnum
from shardctl.results.report.html.listing import Link, Listing
from shardctl.results.report.rows import ShardRow
from shardctl.results.result import FAILURES, PASSES, Result
from shardctl.results.session import Session
from shardctl.results.timing import Life, periods_of, setup_seconds
from shardctl.timespans import show_span

#: The steps of all lanes together, and the bounds for those of one.
_ALL_STEPS = 10_000
_MOST_STEPS = 300
_FEWEST_STEPS = 5
#: A set-up is drawn if it takes this much of a step.
_VISIBLE_SETUP = 0.25
#: The span of a run that took no time, which could not be divided by.
_MIN_SECONDS = 0.001
_TICKS_AFTER_ZERO = 4


class Colour(StrEnum):
    """The values are classes in the page's style sheet."""

    GOOD = "good"
    BAD = "bad"
    FLAKY = "flaky"
    OTHER = "other"
    STARTUP = "start-up"
    SETUP = "set-up"
    IDLE = "idle"


class Bar(NamedTuple):
    #: In percent of the timeline's width.
    left: float
    width: float
    colour: Colour
    title: str
    anchor: str = ""


class Lane(NamedTuple):
    shard: str
    is_shards_first: bool
    bars: list[Bar]
    #: None in the one lane of a shard that never started.
    session: Session | None = None
    results: Sequence[Result] = ()
    #: Where its results' times count from, in seconds on the axis.
    origin: float = 0.0


class Timeline(NamedTuple):
    lanes: list[Lane]
    seconds: float
    steps: int
    #: The labels of the time axis, evenly spaced.
    ticks: list[str]


class _Scale(NamedTuple):
    """The length of the time axis, and how many steps it is divided into."""

    seconds: float
    steps: int


@dataclass
class _Stretch:
    """A test, or several neighbours that are too short to see apart. Times count from the session's start."""

    start: float
    end: float
    setup: float
    #: The test that it is named after, and its link if it failed.
    result: Result
    link: Link | None = None
    colour: Colour = Colour.GOOD
    tests: int = 1

    @property
    def title(self) -> str:
        label = f"{self.result.id}: {self.result.outcome}"
        if self.colour is Colour.FLAKY:
            label = f"{self.result.id}: flaky"
        if self.tests > 1:
            label += f", and {self.tests - 1:,} more"
        return f"{label}, {show_span(self.end - self.start)}"


class _Painter:
    """Makes the lanes of one session."""

    def __init__(self, shard: str, life: Life, origin: float, scale: _Scale, listing: Listing) -> None:
        self._shard = shard
        self._life = life
        self._origin = origin
        self._scale = scale
        self._step = scale.seconds / scale.steps
        self._listing = listing

    def lane(self, results: Sequence[Result], is_shards_first: bool) -> Lane:
        bars = list(self._background())
        for stretch in self._stretches(results):
            bars += self._bars(stretch)
        return Lane(self._shard, is_shards_first, bars, self._life.session, results, self._origin)

    def _bar(self, start: float, end: float, colour: Colour, title: str, anchor: str = "") -> Bar:
        percent = 100 / self._scale.seconds
        return Bar((self._origin + start) * percent, (end - start) * percent, colour, title, anchor)

    def _background(self) -> Iterator[Bar]:
        life = self._life
        if life.session.is_junit:
            return
        started = life.session.header.started
        began, testing, ended = life.began - started, life.first_test_began - started, life.ended - started
        yield self._bar(testing, ended, Colour.IDLE, "idle")
        yield self._bar(began, testing, Colour.STARTUP, f"start-up, {show_span(testing - began)}")

    def _bars(self, stretch: _Stretch) -> Iterator[Bar]:
        """A set-up comes before its test, but the end of a shared fixture comes after."""
        start, end, result = stretch.start, stretch.end, stretch.result
        before, after = stretch.setup, 0.0
        rest_is_teardown = stretch.setup - result.setup <= result.teardown
        if stretch.tests == 1 and rest_is_teardown:
            before, after = result.setup, stretch.setup - result.setup
        if before >= self._step * _VISIBLE_SETUP:
            yield self._bar(
                start, start + before, Colour.SETUP, f"set-up for {result.id}, {show_span(before)}"
            )
            start += before
        if after >= self._step * _VISIBLE_SETUP:
            yield self._bar(end - after, end, Colour.SETUP, f"teardown after {result.id}, {show_span(after)}")
            end -= after
        anchor = stretch.link.anchor if stretch.link else ""
        yield self._bar(start, max(start, end), stretch.colour, stretch.title, anchor)

    def _stretches(self, results: Sequence[Result]) -> list[_Stretch]:
        stretches: list[_Stretch] = []
        for result in results:
            end = result.start + result.seconds
            is_notable = result.is_failed_or_retried
            last = stretches[-1] if stretches else None
            if last and end < last.start + self._step and self._may_join(last, is_notable, len(stretches)):
                last.end = end
                last.setup += setup_seconds(result)
                last.tests += 1
            else:
                last = _Stretch(result.start, end, setup_seconds(result), result, colour=Colour.OTHER)
                stretches.append(last)
            if is_notable:
                self._mark(last, result)
            elif last.colour is Colour.OTHER and result.outcome in PASSES:
                last.colour = Colour.GOOD
        return stretches

    def _may_join(self, last: _Stretch, is_notable: bool, stretches: int) -> bool:
        is_lane_full = stretches >= 2 * self._scale.steps
        return is_lane_full or not (is_notable or last.colour in (Colour.BAD, Colour.FLAKY))

    def _mark(self, stretch: _Stretch, result: Result) -> None:
        """Names a stretch after a test that failed in some try, unless it has a worse one."""
        if stretch.colour is Colour.BAD:
            return
        stretch.result = result
        stretch.link = self._listing.link(result, self._life.session, self._shard)
        if stretch.link and stretch.link.is_flaky:
            stretch.colour = Colour.FLAKY
        elif result.outcome in FAILURES or stretch.link:
            stretch.colour = Colour.BAD
        elif result.outcome in PASSES:
            stretch.colour = Colour.GOOD


def timeline_of(shards: Sequence[ShardRow], listing: Listing) -> Timeline:
    lives = [life for shard in shards for life in shard.lives]
    origins, seconds = _origins(lives)
    lane_count = sum(len(life.lanes) for life in lives)
    steps = min(_MOST_STEPS, max(_FEWEST_STEPS, _ALL_STEPS // max(lane_count, 1)))
    ticks = [show_span(seconds * tick / _TICKS_AFTER_ZERO) for tick in range(1, _TICKS_AFTER_ZERO + 1)]
    scale = _Scale(seconds, steps)
    lanes = []
    for shard in shards:
        own: list[Lane] = []
        for life in shard.lives:
            painter = _Painter(shard.name, life, origins[life.session], scale, listing)
            for results in life.lanes:
                own.append(painter.lane(results, is_shards_first=not own))
        lanes += own or [Lane(shard.name, is_shards_first=True, bars=[])]
    return Timeline(lanes, seconds, steps, ["0", *ticks])


def _origins(lives: Sequence[Life]) -> tuple[dict[Session, float], float]:
    """Where on the axis each session's `started` lies, and the length of the axis."""
    origins = {}
    seconds = 0.0
    for period in periods_of(map(_to_its_last_test, lives)):
        for life in period.lives:
            origins[life.session] = seconds + life.session.header.started - period.began
        seconds += period.seconds
    return origins, max(seconds, _MIN_SECONDS)


def _to_its_last_test(life: Life) -> Life:
    """JUnit XML has its tests in a row, which under xdist is longer than the session was."""
    started = life.session.header.started
    ends = [started + lane[-1].start + lane[-1].seconds for lane in life.lanes if lane]
    return life._replace(ended=max([life.ended, *ends]))
