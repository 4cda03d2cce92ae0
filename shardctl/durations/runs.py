"""Tells whether two measurements of a test come from one run.

A run can leave a record, JUnit XML and a file of --store-durations, each with a slightly different time.
"""

from typing import NamedTuple

from shardctl.enums import StrEnum

#: Two files' times for one test in one run differ by less than the larger of these.
_ALIKE_SHARE = 0.01
_ALIKE_SECONDS = 0.05


class Kind(StrEnum):
    """Of the file that a measurement was read from. The best comes first."""

    RECORD = "record"
    STAMPED_JUNIT = "stamped-junit"
    PLAIN_JUNIT = "plain-junit"
    STORED = "store-durations"

    @property
    def rank(self) -> int:
        """The lower, the better."""
        return _RANKS[self]


_RANKS = {kind: rank for rank, kind in enumerate(Kind)}
_NAMING_THEIR_SESSION = (Kind.RECORD, Kind.STAMPED_JUNIT)


class MeasuredRun(NamedTuple):
    """What a file tells of the run that wrote it."""

    kind: Kind
    #: The same in each copy of the file.
    name: str = ""
    #: Seconds since 1970, or zero if the file does not tell.
    started: float = 0.0
    ended: float = 0.0


class Sample(NamedTuple):
    #: The test's own time.
    seconds: float
    #: With the shared set-ups and the earlier tries, which only a record can tell apart.
    total: float
    run: MeasuredRun

    def is_of_same_run(self, other: "Sample") -> bool:
        """By the best evidence that both have: their session's name, their clocks, or else their times."""
        one, another = self.run, other.run
        if one.kind is another.kind:
            return one.name == another.name and self.total == other.total
        if one.kind in _NAMING_THEIR_SESSION and another.kind in _NAMING_THEIR_SESSION:
            return one.name == another.name
        if one.started and another.started:
            return max(one.started, another.started) <= min(one.ended, another.ended)
        return abs(self.total - other.total) <= max(_ALIKE_SECONDS, _ALIKE_SHARE * self.total)
