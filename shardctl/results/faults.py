"""What can go wrong in a session besides its tests' own failures.

A session has at most one fault, the first of these that applies. Each names the tests that must run again:

    it ended before it had collected      none is known, so the shard must be started again
    it failed to collect, or refused      all of its tests, and the shard must be started again
    it crashed, or exited with an error   all that it ran, as any of them may be the cause
    a shared fixture failed to end        the fixture's other tests, and those that it never ran
    it stopped early                      those that it never ran
"""

from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import NamedTuple

from shardctl.digests import digest
from shardctl.errors import count
from shardctl.results.result import Result
from shardctl.results.session import Session
from shardctl.suite.exit_codes import ExitCode
from shardctl.suite.ids import containers

#: The nodes that end only with the session: the session itself, and the package in pytest's rootdir.
_WHOLE_SESSION = ""
_ROOT_PACKAGE = "."


class Fault(NamedTuple):
    reasons: list[str]
    #: The tests that must run again before the fault no longer matters.
    tests: Collection[str]
    #: The session only stopped early, so the results that it has are good.
    is_interruption: bool = False
    #: Nobody knows all the tests that it should have had, so its shard must also be collected again.
    hides_tests: bool = False


def fault_of(session: Session) -> Fault | None:
    selection = session.selection
    if selection is None:
        return Fault(["pytest ended before it had collected its tests"], (), hides_tests=True)
    ran = {result.id for result in session.results}
    unfinished = [test for test in selection.to_run if test not in ran]
    if selection.errors:
        return Fault(list(selection.errors), ran.union(unfinished), hides_tests=True)
    if not unfinished and (reason := _bad_exit(session)):
        return Fault([reason], ran)
    if sharing := _under_failed_teardown(session):
        reason = f"a fixture that is shared with {count(len(sharing), 'other test')} may have failed to end"
        return Fault([reason], sharing.union(unfinished))
    if unfinished:
        reason = f"pytest ended with {count(len(unfinished), 'test')} still to run"
        return Fault([reason], unfinished, is_interruption=True)
    return None


def _bad_exit(session: Session) -> str | None:
    """What is wrong with the way that pytest ended, unless a test accounts for it."""
    if not session.tells_its_exit or any(result.ended_process for result in session.failures):
        return None
    if session.exit is None:
        return "pytest ran its tests but did not exit: it crashed, was killed or is still running"
    if not _exit_is_explained(session, session.exit.status):
        return f"pytest exited {session.exit.status}, for a reason outside its tests"
    return None


def _exit_is_explained(session: Session, status: int) -> bool:
    if status == ExitCode.TESTS_FAILED:
        return bool(session.failures)
    if status == ExitCode.NO_TESTS_COLLECTED:
        return _is_empty_shard(session)
    return status == ExitCode.OK


def _is_empty_shard(session: Session) -> bool:
    """The suite has tests, and all went to other shards."""
    if session.selection is None or session.results:
        return False
    return session.header.splits > 1 and session.selection.suite != digest([])


def _under_failed_teardown(session: Session) -> set[str]:
    """The tests whose shared fixture may have failed to end, less those that were blamed for it.

    pytest blames the last test in the fixture's scope, but any test that used it could be the cause.
    """
    if not any(failure.details.teardown_failed for failure in session.failures):
        return set()
    tests = set()
    for lane in session.lanes:
        suspect = _nodes_that_failed_to_end(lane)
        for result in lane:
            if suspect & _nodes_of_fixtures(session, result) and not result.details.teardown_failed:
                tests.add(result.id)
    return tests


def _nodes_that_failed_to_end(lane: Sequence[Result]) -> set[str]:
    """The classes, files and packages whose last test had an error in its teardown."""
    nodes: set[str] = set()
    for result, following in zip_longest(lane, lane[1:]):
        if not result.details.teardown_failed:
            continue
        ended = _nodes_around(result)
        if following is not None:
            ended -= _nodes_around(following)
        nodes |= ended
    return nodes


def _nodes_around(result: Result) -> set[str]:
    return {_WHOLE_SESSION, _ROOT_PACKAGE, *containers(result.id)}


def _nodes_of_fixtures(session: Session, result: Result) -> set[str]:
    """The nodes that a test's shared fixtures live in. JUnit XML does not tell, so it could be any."""
    if session.is_junit:
        return {_WHOLE_SESSION, *containers(result.id)}
    return {setup.node for setup in result.needs}
