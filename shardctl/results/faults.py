"""What can go wrong in a session besides its tests' own failures."""

from collections.abc import Collection
from typing import NamedTuple

from shardctl.errors import count
from shardctl.ids import digest
from shardctl.results.model import Outcome, Session

_OK, _TESTS_FAILED, _NO_TESTS = 0, 1, 5  # pytest's exit statuses


class Fault(NamedTuple):
    reasons: list[str]
    #: The tests that must run again before the fault no longer matters.
    tests: Collection[str]
    #: The session only stopped early, so the results that it has are good.
    is_interruption: bool = False


def _exit_is_explained(session: Session, status: int) -> bool:
    if status == _NO_TESTS and session.selection and not session.results:
        return session.header.splits > 1 and session.selection.suite != digest([])  # an empty shard
    return status == _OK or (status == _TESTS_FAILED and bool(session.failures))


def fault_of(session: Session) -> Fault | None:
    selection = session.selection
    if selection is None:
        return Fault(["pytest ended before it had collected its tests"], ())
    ran = {result.id for result in session.results}
    to_run = selection.tests if selection.only is None else selection.only
    unfinished = [test for test in to_run if test not in ran]
    if selection.errors:
        return Fault(list(selection.errors), [*ran, *unfinished])
    if unfinished:
        reason = f"pytest ended with {count(len(unfinished), 'test')} still to run"
        return Fault([reason], unfinished, is_interruption=True)
    if not session.tells_its_exit or any(result.outcome is Outcome.DIED for result in session.failures):
        return None
    if session.exit is None:
        return Fault(
            ["pytest ran its tests but did not exit: it crashed, was killed or is still running"], ran
        )
    if not _exit_is_explained(session, session.exit.status):
        return Fault([f"pytest exited {session.exit.status}, for a reason outside its tests"], ran)
    return None
