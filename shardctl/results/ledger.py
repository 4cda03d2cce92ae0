"""What is known about each test: the one place in which results are weighed against each other.

The rule is that bad news stands until it is answered, and only a later attempt can answer it: a session
that came later (see `order`), of the same source and environment, and on a like machine.

- A failure stands until a later attempt passes that test, or has a waiver for it. After a pass, the test
  is flaky. A test that skips itself answers nothing.
- A fault (see `faults`) stands until later attempts have run each of its tests again. If it hides tests,
  the shard must also have been started again.

A ledger never changes. `where`, `without` and `by_environment` make narrower ones, and all else is worked
out from the sessions when it is first asked for.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from shardctl.errors import some
from shardctl.results.faults import Fault, fault_of
from shardctl.results.order import Later, follows
from shardctl.results.result import FAILURES, PASSES, Outcome, Result
from shardctl.results.session import Environment, RecordState, Session, ShardNumber, shard_of_record
from shardctl.suite.pytest_args import selecting


class Posting(NamedTuple):
    """A result, with the session that it belongs to."""

    session: Session
    result: Result


def can_replace(later: Session, earlier: Session) -> Later | None:
    """How it is known that one session is a later attempt than another. None if it is not one."""
    if later.is_junit or earlier.is_junit:
        return None  # a rerun overwrites its JUnit file, so two files are two runs
    own, other = later.header, earlier.header
    if own.source.id != other.source.id or own.environment != other.environment:
        return None
    if not own.machine.is_like(other.machine):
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
        #: Results that are left out of `by_test`, such as a skip whose waiver has since been removed.
        self._void = void

    # Narrower ledgers.

    def where(self, keep: Callable[[Session], object]) -> "Ledger":
        return Ledger(filter(keep, self.sessions), self.cut_off, self._void)

    def without(self, void: Iterable[Posting]) -> "Ledger":
        return Ledger(self.sessions, self.cut_off, set(void))

    def by_environment(self) -> dict[Environment, "Ledger"]:
        groups: dict[Environment, list[Session]] = defaultdict(list)
        for session in self.sessions:
            groups[session.header.environment].append(session)
        return {environment: Ledger(sessions, void=self._void) for environment, sessions in groups.items()}

    # Results.

    @cached_property
    def by_test(self) -> dict[str, list[Posting]]:
        """Every result of each test."""
        by_test: dict[str, list[Posting]] = {}
        for session in self.sessions:
            for result in session.results:
                posting = Posting(session, result)
                if self._void and posting in self._void:  # hashing a result is slow, and seldom needed
                    continue
                by_test.setdefault(result.id, []).append(posting)
        return by_test

    @cached_property
    def failures(self) -> list[Posting]:
        """Whether or not they stand."""
        return [Posting(session, result) for session in self.sessions for result in session.failures]

    def answer_to(self, failure: Posting) -> Posting | None:
        """The later pass, or waived result, that replaces a failure."""
        for other in self.by_test[failure.result.id]:
            is_answer = other.result.outcome in PASSES or other.result.is_excused
            if is_answer and can_replace(other.session, failure.session):
                return other
        return None

    @cached_property
    def standing_failures(self) -> list[Posting]:
        return [failure for failure in self.failures if not self.answer_to(failure)]

    def standing(self, test: str) -> Posting:
        """The result that speaks for a test: its latest failure that stands, or else its latest result."""
        postings = self.by_test[test]
        if len(postings) == 1:
            return postings[0]
        unanswered, others = [], []
        for posting in postings:
            if posting.result.outcome not in FAILURES:
                others.append(posting)
            elif not self.answer_to(posting):
                unanswered.append(posting)
        return _latest(unanswered or others)

    def flaky(self) -> Iterator[Posting]:
        """For each test that failed and then passed, a result in which it failed."""
        failed_in: dict[str, Posting] = {}
        for session in self.sessions:
            for result in session.results:
                if result.details.earlier_tries and result.failed_tries:
                    failed_in[result.id] = Posting(session, result)
        for failure in self.failures:
            failed_in[failure.result.id] = failure
        for test, posting in failed_in.items():
            if test in self.by_test and self.standing(test).result.outcome in PASSES:
                yield posting

    def repeated(self) -> set[str]:
        """The tests that a plugin retried, or that a later attempt ran again. Ranks are one attempt."""
        tests = {result.id for one in self.sessions for result in one.results if result.details.earlier_tries}
        has_rerun = cache(_has_rerun)
        for test, postings in self.by_test.items():
            if len(postings) > 1 and has_rerun(tuple(posting.session for posting in postings)):
                tests.add(test)
        return tests

    # Faults.

    @cached_property
    def faults(self) -> dict[Session, Fault]:
        """Whether or not they stand."""
        faults = {}
        for session in self.sessions:
            if fault := fault_of(session):
                faults[session] = fault
        return faults

    @cached_property
    def standing_faults(self) -> dict[Session, Fault]:
        """Each with the tests that are still to run again."""
        standing = {}
        for session, fault in self.faults.items():
            left = self._not_run_again(session, fault.tests)
            if left or (fault.hides_tests and not self._was_started_again(session)):
                standing[session] = fault._replace(tests=left)
        return standing

    def _not_run_again(self, session: Session, tests: Iterable[str]) -> list[str]:
        """A test that ran in the session may have caused its fault, so skipping itself does not clear it."""
        suspects = {result.id for result in session.results if result.outcome is not Outcome.SKIPPED}
        left = []
        for test in tests:
            later = self._later_results(session, test)
            if test in suspects:
                later = [result for result in later if not result.has_skipped_itself]
            if not later:
                left.append(test)
        return left

    # Attempts.

    @cached_property
    def first_attempts(self) -> list[Session]:
        """The sessions that must be the shards of one split. A rerun may have seen fresher durations."""
        return [one for one in self.sessions if not (self._is_superseded(one) or self._is_rerun(one))]

    @cached_property
    def _by_shard(self) -> dict[ShardNumber, list[Session]]:
        shards: dict[ShardNumber, list[Session]] = defaultdict(list)
        for session in self.sessions:
            shards[session.shard].append(session)
        return shards

    def _later_results(self, session: Session, test: str) -> list[Result]:
        postings = self.by_test.get(test, ())
        return [posting.result for posting in postings if can_replace(posting.session, session)]

    def _was_started_again(self, session: Session) -> bool:
        """Whether its shard has a later attempt whose arguments leave out no other tests."""
        for other in self._by_shard[session.shard]:
            if can_replace(other, session):
                narrowing = selecting(other.header.arguments)
                if not narrowing or narrowing == selecting(session.header.arguments):
                    return True
        return False

    def _is_superseded(self, session: Session) -> bool:
        """Whether later attempts have done all that it did."""
        if not session.results:
            return self._was_started_again(session)
        return all(self._later_results(session, result.id) for result in session.results)

    def _is_rerun(self, session: Session) -> bool:
        """Whether it comes after an attempt of its shard that did not pass."""
        for other in self._by_shard[session.shard]:
            went_wrong = other.failures or other in self.faults
            if went_wrong and can_replace(session, other):
                return True
        return False

    # What could not be read.

    def unmatched(self) -> list[str]:
        """A line for each JUnit file with cases whose ids could not be recovered."""
        lines = []
        for session in self.sessions:
            if session.unmatched:
                cases = [str(case) for case in session.unmatched]
                lines.append(f"{session.file}: no id found for {some(cases)}")
        return lines

    def lost_records(self) -> list[str]:
        """The sessions that are known to have started, with no record and no later attempt."""
        started = {path.stem for path in self.cut_off}
        accounted_for = set()
        for session in self.sessions:
            accounted_for.add(session.header.session)
            for name, state in session.header.found.items():
                if shard_of_record(name) != session.shard_name:
                    continue
                if state is RecordState.RUNNING:
                    started.add(name)
                else:
                    accounted_for.add(name)
        return sorted(started - accounted_for)


def _has_rerun(sessions: Sequence[Session]) -> bool:
    return any(can_replace(one, other) for one, other in permutations(sessions, 2))


def _latest(postings: Sequence[Posting]) -> Posting:
    """They come in the order of their clocks, which holds unless there is better evidence."""
    latest = postings[0]
    for posting in postings[1:]:
        if not follows(latest.session, posting.session):
            latest = posting
    return latest
