"""What is known about each test: the one place in which results are weighed against each other.

A failure stands until a later attempt, of the same source and environment and on a like machine, passes
that test or has a waiver for it. A session's fault stands until such attempts have run its tests again.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shardctl.errors import some
from shardctl.results.faults import Fault, fault_of
from shardctl.results.order import Later, follows
from shardctl.results.result import FAILURES, PASSES, Outcome, Result
from shardctl.results.session import Environment, Found, Session, shard_of_record
from shardctl.suite.pytest_args import selecting


class Posting(NamedTuple):
    """A result, with the session that it belongs to."""

    session: Session
    result: Result


def can_replace(later: Session, earlier: Session) -> Later | None:
    """JUnit XML is never an attempt after another: a rerun overwrites its file, so two are two runs."""
    own, other = later.header, earlier.header
    alike = own.source.id == other.source.id and own.environment == other.environment
    if not (alike and own.machine.is_like(other.machine)) or later.is_junit or earlier.is_junit:
        return None
    return follows(later, earlier)


class Ledger:
    def __init__(
        self, sessions: Iterable[Session], cut_off: Sequence[Path] = (), void: Collection[Posting] = ()
    ) -> None:
        #: Oldest first, by their clocks. That order is for showing them, and decides nothing.
        self.sessions = sorted(sessions, key=lambda session: (session.header.started, session.file))
        #: Records that end within their first line, so that not even their shard is known.
        self.cut_off = cut_off
        #: Results that no longer count.
        self._void = void

    def where(self, keep: Callable[[Session], object]) -> "Ledger":
        return Ledger(filter(keep, self.sessions), self.cut_off, self._void)

    def without(self, void: Iterable[Posting]) -> "Ledger":
        return Ledger(self.sessions, self.cut_off, set(void))

    def by_environment(self) -> dict[Environment, "Ledger"]:
        groups: dict[Environment, list[Session]] = {}
        for session in self.sessions:
            groups.setdefault(session.header.environment, []).append(session)
        return {environment: Ledger(sessions, (), self._void) for environment, sessions in groups.items()}

    @cached_property
    def history(self) -> dict[str, list[Posting]]:
        """Every result of each test."""
        history: dict[str, list[Posting]] = {}
        for session in self.sessions:
            for result in session.results:
                posting = Posting(session, result)
                if not (self._void and posting in self._void):
                    history.setdefault(result.id, []).append(posting)
        return history

    @cached_property
    def _by_shard(self) -> dict[tuple[int, int], list[Session]]:
        shards: dict[tuple[int, int], list[Session]] = {}
        for session in self.sessions:
            shards.setdefault(session.shard, []).append(session)
        return shards

    @cached_property
    def faults(self) -> dict[Session, Fault]:
        return {session: fault for session in self.sessions if (fault := fault_of(session))}

    def answer_to(self, failure: Posting) -> Posting | None:
        """The later pass, or waived result, that replaces a failure."""
        for other in self.history[failure.result.id]:
            is_answer = other.result.outcome in PASSES or other.result.is_excused
            if is_answer and can_replace(other.session, failure.session):
                return other
        return None

    @cached_property
    def failures(self) -> list[Posting]:
        """Whether or not they stand."""
        return [Posting(session, result) for session in self.sessions for result in session.failures]

    @cached_property
    def standing_failures(self) -> list[Posting]:
        return [failure for failure in self.failures if not self.answer_to(failure)]

    def standing(self, test: str) -> Posting:
        """The result that speaks for a test: a failure that stands, or else its latest other result."""
        postings = self.history[test]
        if len(postings) == 1:
            return postings[0]
        failures = [one for one in postings if one.result.outcome in FAILURES and not self.answer_to(one)]
        rivals = failures or [one for one in postings if one.result.outcome not in FAILURES]
        latest = rivals[0]
        for rival in rivals[1:]:
            if not follows(latest.session, rival.session):
                latest = rival
        return latest

    def flaky(self) -> Iterator[Posting]:
        """For each test that failed and then passed, a result in which it failed."""
        retried = [
            Posting(session, result)
            for session in self.sessions
            for result in session.results
            if result.details.earlier_tries and result.failed_tries
        ]
        for test, posting in {one.result.id: one for one in (*retried, *self.failures)}.items():
            if test in self.history and self.standing(test).result.outcome in PASSES:
                yield posting

    def _later_results(self, session: Session, test: str) -> list[Result]:
        postings = self.history.get(test, ())
        return [posting.result for posting in postings if can_replace(posting.session, session)]

    def _is_made_good(self, session: Session, test: str, had_run: bool) -> bool:
        """A test that may have caused a fault is not cleared by skipping itself."""
        later = self._later_results(session, test)
        return any(not (had_run and result.has_skipped_itself) for result in later)

    def _was_started_again(self, session: Session) -> bool:
        """With arguments that leave out no other tests."""
        return any(
            can_replace(other, session)
            and selecting(other.header.arguments) in ([], selecting(session.header.arguments))
            for other in self._by_shard[session.shard]
        )

    @cached_property
    def standing_faults(self) -> dict[Session, Fault]:
        """Each with the tests that are still to run again."""
        standing = {}
        for session, fault in self.faults.items():
            ran = {result.id for result in session.results if result.outcome is not Outcome.SKIPPED}
            left = [test for test in fault.tests if not self._is_made_good(session, test, test in ran)]
            if left or (fault.hides_tests and not self._was_started_again(session)):
                standing[session] = fault._replace(tests=left)
        return standing

    def _is_superseded(self, session: Session) -> bool:
        """Whether later attempts have done all that it did."""
        if not session.results:
            return self._was_started_again(session)
        return all(self._later_results(session, result.id) for result in session.results)

    def _is_rerun(self, session: Session) -> bool:
        """Whether it comes after an attempt of its shard that did not pass."""
        return any(
            (other.failures or other in self.faults) and can_replace(session, other)
            for other in self._by_shard[session.shard]
        )

    @cached_property
    def first_attempts(self) -> list[Session]:
        """The sessions that must be the shards of one split. A rerun may have seen fresher durations."""
        return [one for one in self.sessions if not (self._is_superseded(one) or self._is_rerun(one))]

    def unmatched(self) -> list[str]:
        """A line for each JUnit file with cases whose ids could not be recovered."""
        return [
            f"{session.file}: no id found for {some(list(map(str, session.unmatched)))}"
            for session in self.sessions
            if session.unmatched
        ]

    def lost_records(self) -> list[str]:
        """The sessions that are known to have started, with no record and no later attempt."""
        running, over = {path.stem for path in self.cut_off}, set()
        for session in self.sessions:
            over.add(session.header.session)
            for name, state in session.header.found.items():
                if shard_of_record(name) == session.shard_name:
                    (running if state is Found.RUNNING else over).add(name)
        return sorted(running - over)
