"""What can go wrong in a session besides its tests' own failures."""

from collections.abc import Collection
from itertools import zip_longest
from typing import NamedTuple

from shardctl.digests import digest
from shardctl.errors import count
from shardctl.results.result import Outcome, Result
from shardctl.results.session import Session
from shardctl.suite.ids import containers

_OK, _TESTS_FAILED, _NO_TESTS = 0, 1, 5  # pytest's exit statuses


class Fault(NamedTuple):
    reasons: list[str]
    #: The tests that must run again before the fault no longer matters.
    tests: Collection[str]
    #: The session only stopped early, so the results that it has are good.
    is_interruption: bool = False
    #: Nobody knows all the tests that it should have had, so its shard must also be collected again.
    hides_tests: bool = False


def _exit_is_explained(session: Session, status: int) -> bool:
    if status == _NO_TESTS and session.selection and not session.results:
        return session.header.splits > 1 and session.selection.suite != digest([])  # an empty shard
    return status == _OK or (status == _TESTS_FAILED and bool(session.failures))


def _ended_with(result: Result, following: Result | None) -> set[str]:
    """The classes, files and packages of which a test is the last. `""` and `"."` are the session."""
    going_on = {"", ".", *containers(following.id)} if following else set()
    return {"", ".", *containers(result.id)} - going_on


def _under_failed_teardown(session: Session) -> set[str]:
    """The tests whose shared fixture may have failed to end, which any of them could have caused."""
    if not any(failure.details.teardown_failed for failure in session.failures):
        return set()
    tests = set()
    for lane in session.lanes:
        ended: set[str] = set()
        for result, following in zip_longest(lane, lane[1:]):
            if result.details.teardown_failed:
                ended |= _ended_with(result, following)
        for result in lane:
            # JUnit XML does not tell which fixtures a test used.
            scopes = {"", *containers(result.id)} if session.is_junit else {one.node for one in result.needs}
            if scopes & ended and not result.details.teardown_failed:
                tests.add(result.id)
    return tests


def _exit_fault(session: Session) -> str | None:
    if not session.tells_its_exit or any(result.outcome is Outcome.DIED for result in session.failures):
        return None
    if session.exit is None:
        return "pytest ran its tests but did not exit: it crashed, was killed or is still running"
    if not _exit_is_explained(session, session.exit.status):
        return f"pytest exited {session.exit.status}, for a reason outside its tests"
    return None


def fault_of(session: Session) -> Fault | None:
    selection = session.selection
    if selection is None:
        return Fault(["pytest ended before it had collected its tests"], (), hides_tests=True)
    ran = {result.id for result in session.results}
    to_run = selection.tests if selection.only is None else selection.only
    unfinished = [test for test in to_run if test not in ran]
    if selection.errors:
        return Fault(list(selection.errors), ran.union(unfinished), hides_tests=True)
    if not unfinished and (reason := _exit_fault(session)):
        return Fault([reason], ran)
    if sharing := _under_failed_teardown(session):
        reason = f"a fixture that is shared with {count(len(sharing), 'other test')} may have failed to end"
        return Fault([reason], sharing.union(unfinished))
    if unfinished:
        reason = f"pytest ended with {count(len(unfinished), 'test')} still to run"
        return Fault([reason], unfinished, is_interruption=True)
    return None
