"""The criteria of a green run: which tests must have passed, and on which code."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from shardctl.checkout.source import Answer, Source
from shardctl.results.session import Origin, Session

#: Some groups of each of some stages.
Groups = Mapping[str | None, Collection[int]]


class PlannedTests(NamedTuple):
    """The part of a plan that results are held against."""

    digest: str
    stage: str | None
    #: For each shard, its tests and their seconds in all. The seconds are zero if no duration was known.
    tests: Sequence[Sequence[str]]
    estimates: Sequence[float]
    #: Planned ids, by the id that a hook renames them to after the split.
    renamed: Mapping[str, str] = {}
    platforms: Sequence[str] = ()

    @property
    def splits(self) -> int:
        return len(self.tests)

    def group_by_test(self) -> dict[str, int]:
        return {test: group for group, tests in enumerate(self.tests, 1) for test in tests}


class Excuse(NamedTuple):
    """A waiver that a session relied on."""

    session: Session
    #: The test, or the file that could not be imported.
    subject: str
    waives_file: str
    #: If the subject is a mapped entry that ran: what was waived inside it.
    inside: Sequence[str] = ()


class CheckoutFacts(NamedTuple):
    """What the checkout that results are judged in can tell. With the defaults, it tells nothing."""

    source: Source = Source()
    #: Whether another source is the same code.
    is_source: Callable[[Source], Answer] = lambda source: Answer.UNKNOWN
    #: The files that differ from its commit, and the tracked ones that tests have changed.
    edited: Collection[str] = ()
    written: Collection[str] = ()
    #: Whether the waiver that excused something is still there.
    is_waived: Callable[[Excuse], Answer] = lambda excuse: Answer.UNKNOWN

    def was_run_by(self, session: Session) -> Answer:
        """Whether a session ran this checkout's code."""
        return self.is_source(session.header.source)


class Criteria(NamedTuple):
    #: Without plans, the records' own digests say which tests there are.
    plans: Sequence[PlannedTests] = ()
    #: The groups of each stage that were asked for. None asks for all that is known to have been emitted.
    groups: Groups | None = None
    checkout: CheckoutFacts = CheckoutFacts()

    def groups_of(self, stage: str | None) -> Collection[int] | None:
        """The groups of a stage that were asked for. None stands for all."""
        if self.groups is None:
            return None
        return self.groups.get(stage, ())

    def asks_for(self, session: Session) -> bool:
        """Plain JUnit XML does not name its shard, so it may be of any."""
        groups = self.groups_of(session.header.environment.stage)
        return groups is None or session.origin is Origin.PLAIN_JUNIT or session.header.group in groups
