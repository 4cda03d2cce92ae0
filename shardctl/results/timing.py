"""Where a shard's wall time went.

Its wall time is the time in which any of its pytest processes was alive. So every attempt counts, the wait
between two does not, and ranks count once. Each process that ran tests divides that time into four parts:

    start-up  until its session's first test begins: Python, plugins, conftests, imports and collection
    set-up    see `setup_seconds`
    tests     the rest of its tests' time, with the tries that a plugin repeated
    idle      all else: waiting for other workers or ranks, and pytest's way out

Where processes work side by side, each part is their mean, so the four always add up to the wall time.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shardctl.results.result import Outcome, Result
from shardctl.results.session import Session


class TimeSpent(NamedTuple):
    """In seconds."""

    startup: float = 0.0
    setup: float = 0.0
    tests: float = 0.0
    idle: float = 0.0

    @classmethod
    def sum(cls, parts: Iterable["TimeSpent"]) -> "TimeSpent":
        return cls(*map(sum, zip(*parts, strict=True)))


class JobEnd(NamedTuple):
    """When `run` saw an attempt end, which a process that was killed cannot record."""

    attempt: int
    time: float


class Life(NamedTuple):
    """A session, from its interpreter's start to its end. Times are seconds since 1970."""

    session: Session
    began: float
    ended: float
    #: It lived on after `ended`, for who knows how long.
    is_cut_off: bool

    @property
    def first_test_began(self) -> float:
        """Its end, if it got to no test."""
        starts = [self.session.header.started + lane[0].start for lane in self.session.lanes if lane]
        return min(max(min(starts, default=self.ended), self.began), self.ended)

    @property
    def lanes(self) -> list[list[Result]]:
        """Those that ran tests, or else an empty one. A test that a lone process died in lasts to the end."""
        lanes = [lane for lane in self.session.lanes if lane]
        if len(lanes) != 1 or lanes[0][-1].outcome is not Outcome.DIED:
            return lanes or [[]]
        *finished, last = lanes[0]
        seconds = self.ended - self.session.header.started - last.start
        return [[*finished, last._replace(call=max(seconds, 0))]]


class Period(NamedTuple):
    """Sessions that overlap, and the time from the start of the first to the end of the last."""

    began: float
    ended: float
    lives: list[Life]

    @property
    def seconds(self) -> float:
        return self.ended - self.began


class ShardTime(NamedTuple):
    #: None without a session.
    wall: float | None = None
    #: A process was killed, so the real time was longer.
    is_cut_off: bool = False
    #: None for JUnit XML, which does not say.
    spent: TimeSpent | None = None
    #: The most machines that it was seen on at once.
    hosts: int = 1


def setup_seconds(result: Result) -> float:
    """pytest's set-up phase or, if that is more, the shared fixtures that a test had to start and to end."""
    return max(result.setup, result.shared - result.details.retried_seconds)


def lives_of(sessions: Iterable[Session], job_end: JobEnd | None = None) -> list[Life]:
    """Of one shard's sessions, which come oldest first."""
    lives: list[Life] = []
    for session in sessions:
        header = session.header
        # A shell that ran an earlier attempt may have become this process, and lent it its age.
        earlier_ends = [life.ended for life in lives if life.ended <= header.started]
        began = max([header.started - header.process_age, *earlier_ends])
        ended = session.ended
        is_cut_off = session.exit is None
        if is_cut_off and session.stated_seconds:
            ended, is_cut_off = header.started + session.stated_seconds, False
        elif is_cut_off and job_end and job_end.attempt == header.launch.number:
            ended, is_cut_off = max(ended, job_end.time), False
        lives.append(Life(session, began, max(began, ended), is_cut_off))
    return lives


def periods_of(lives: Iterable[Life]) -> list[Period]:
    periods: list[Period] = []
    for life in sorted(lives, key=lambda life: life.began):
        if periods and life.began < periods[-1].ended:
            periods[-1].lives.append(life)
            periods[-1] = periods[-1]._replace(ended=max(periods[-1].ended, life.ended))
        else:
            periods.append(Period(life.began, life.ended, [life]))
    return periods


def time_of(lives: Sequence[Life]) -> ShardTime:
    if not lives:
        return ShardTime()
    periods = periods_of(lives)
    spent = None
    if not any(life.session.is_junit for life in lives):
        spent = TimeSpent.sum(map(_spent_in, periods))
    return ShardTime(
        wall=sum(period.seconds for period in periods),
        is_cut_off=any(life.is_cut_off for life in lives),
        spent=spent,
        hosts=max(len({life.session.header.machine.host for life in period.lives}) for period in periods),
    )


def _spent_in(period: Period) -> TimeSpent:
    lanes = [_spent_by(lane, life, period) for life in period.lives for lane in life.lanes]
    return TimeSpent(*(part / len(lanes) for part in TimeSpent.sum(lanes)))


def _spent_by(lane: Sequence[Result], life: Life, period: Period) -> TimeSpent:
    """No part may exceed what is left, though a worker's clock and its controller's differ a little."""
    startup = life.first_test_began - life.began
    left = period.seconds - startup
    busy = min(sum(result.seconds for result in lane), left)
    setup = min(sum(map(setup_seconds, lane)), busy)
    return TimeSpent(startup, setup, tests=busy - setup, idle=left - busy)
