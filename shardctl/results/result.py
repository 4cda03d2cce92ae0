"""What a session made of one test."""

import re
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from shardctl.enums import StrEnum
from shardctl.results.stored import Finite, Stored
from shardctl.suite.setups import Setup

_TIMEOUT = re.compile(
    r"""
    (?: failed\ on\ \w+\ with\ " )?  # JUnit XML's, for a set-up or a teardown
    Failed:\ Timeout\ (?:
        \(>[\d.e+-]+s\)\ from\ (?:shardctl|pytest-timeout)\.
      | >[\d.e+-]+s  # pytest-timeout before version 2.4
    ) "? $
    """,
    re.VERBOSE | re.MULTILINE,
)


class Outcome(StrEnum):
    PASSED = "passed"
    XPASSED = "xpassed"
    SKIPPED = "skipped"
    XFAILED = "xfailed"
    FAILED = "failed"
    TIMEOUT = "timeout"
    #: The process ended while the test was running.
    DIED = "died"

    @classmethod
    def of_failure(cls, message: str) -> "Outcome":
        if _TIMEOUT.match(message):
            return cls.TIMEOUT
        return cls.FAILED


PASSES = frozenset({Outcome.PASSED, Outcome.XPASSED})
FAILURES = frozenset({Outcome.FAILED, Outcome.TIMEOUT, Outcome.DIED})


class Try(Stored, frozen=True):
    """One time that a test ran. A plugin that retries makes several in one session."""

    outcome: Outcome
    message: str = ""
    where: str = ""


class UsedWaiver(Stored, frozen=True):
    """The waiver that applied to a test when it ran."""

    bug: str
    #: The test ran as if it had no waiver.
    is_lifted: bool = False
    #: The waivers file, from the project's root. Empty for a marker in a test list.
    file: str = ""
    #: Of a mapped entry: the tests that were waived inside it. The entry itself was not excused.
    inside: tuple[str, ...] = ()


class Details(Stored, frozen=True):
    """What a plain pass has no need of. `message` and `where` are those of the try that counts."""

    message: str = ""
    where: str = ""
    earlier_tries: tuple[Try, ...] = ()
    #: What those took, apart from shared set-ups.
    retried_seconds: Finite = 0.0
    waiver: UsedWaiver | None = None
    #: pytest bills a shared fixture's teardown to whichever test is the last in the fixture's scope.
    teardown_failed: bool = False
    subtest_skipped: bool = False
    #: Of a time-out: the test did not react, so its process was ended.
    ended_process: bool = False


NO_DETAILS = Details()


class Phase(StrEnum):
    SETUP = "setup"
    TEARDOWN = "teardown"
    #: A set-up that skipped or failed.
    ABORTED = "aborted"


class Cost(Stored, frozen=True):
    """The time that it took to start or to end a shared set-up."""

    phase: Phase
    setup: Setup
    seconds: Finite


#: The shared set-ups that a test used.
Needs = tuple[Setup, ...]
#: A record lists each different `Needs` once, and its tests name them by number. Number 0 is no needs.
NeedsNumber = Annotated[int, Meta(ge=0)]


def needs_at(number: NeedsNumber, all_needs: Sequence[Needs]) -> Needs:
    """Needs are listed after the first test that has them, so a record that was cut off may lack them."""
    if number < len(all_needs):
        return all_needs[number]
    return ()


class Result(NamedTuple):
    """What one session made of one test. Times are seconds; `start` counts from the session's."""

    id: str
    start: float
    outcome: Outcome
    setup: float = 0.0
    call: float = 0.0
    teardown: float = 0.0
    #: The part of those three that is not the test's own: shared set-ups, and earlier tries.
    shared: float = 0.0
    needs: Needs = ()
    details: Details = NO_DETAILS

    @property
    def seconds(self) -> float:
        return self.setup + self.call + self.teardown

    @property
    def is_excused(self) -> bool:
        """It did not pass, and a waiver allows that."""
        waiver = self.details.waiver
        if waiver is None or waiver.is_lifted or waiver.inside:
            return False
        return self.outcome in (Outcome.SKIPPED, Outcome.XFAILED)

    @property
    def ended_process(self) -> bool:
        return self.outcome is Outcome.DIED or self.details.ended_process

    @property
    def has_skipped_itself(self) -> bool:
        return self.outcome is Outcome.SKIPPED and not self.is_excused

    @property
    def last_try(self) -> Try:
        return Try(self.outcome, self.details.message, self.details.where)

    @property
    def failed_tries(self) -> list[Try]:
        """The tries that failed before a plugin ran the test again."""
        return [earlier for earlier in self.details.earlier_tries if earlier.outcome in FAILURES]

    @property
    def is_failed_or_retried(self) -> bool:
        return self.outcome in FAILURES or bool(self.details.earlier_tries)

    def as_it_counts(self) -> "Result":
        """A retry that skips itself is no pass, so the failure before it stands."""
        if not self.details.earlier_tries or not self.has_skipped_itself or not self.failed_tries:
            return self
        failure = self.failed_tries[-1]
        return self._replace(
            outcome=failure.outcome,
            details=replace(self.details, message=failure.message, where=failure.where),
        )

    def after(self, earlier: "Result") -> "Result":
        """This result, with another as a try before its own."""
        tries = (*earlier.details.earlier_tries, earlier.last_try, *self.details.earlier_tries)
        return self._replace(details=replace(self.details, earlier_tries=tries))
