"""Bystanders: JUnit XML that cannot be placed among better results.

A bystander proves nothing, but what is wrong in it counts. One that the user named counts in full. One that
was only found in a folder of records may be of a pytest that a test started, so there only failures of the
run's own tests count.
"""

from collections.abc import Sequence

from shardctl.checkout.source import Answer
from shardctl.errors import some
from shardctl.results.criteria import Criteria, Promise
from shardctl.results.findings import Failure, Verdict
from shardctl.results.ledger import Ledger
from shardctl.results.session import Origin, Session


def bystanders_in(ledger: Ledger, criteria: Criteria) -> set[Session]:
    """JUnit XML can be placed only by a plan, and plain JUnit XML only if there is nothing else."""
    junit = {session for session in ledger.sessions if session.is_junit}
    if not criteria.plans:
        return junit
    beside_records = {session for session in junit if session.beside_records}
    plain = {session for session in junit if session.origin is Origin.PLAIN_JUNIT}
    if len(plain) == len(ledger.sessions):
        return beside_records
    return beside_records | plain


def check_bystanders(verdict: Verdict, run: Ledger, bystanders: Ledger, criteria: Criteria) -> None:
    """Adds what is wrong in them to the verdict on `run`."""
    bystanders = bystanders.where(lambda session: criteria.checkout.was_run_by(session) is not Answer.NO)
    for failure in bystanders.failures:
        if failure.result.id in run.by_test or not failure.session.beside_records:
            verdict.failed.append(Failure.of(failure, failure.session.file))
    named = bystanders.where(lambda session: not session.beside_records)
    if not named.sessions:
        return
    verdict.problems += named.unmatched()
    for session, fault in named.faults.items():
        verdict.problems += [f"{session.file}: {reason}" for reason in fault.reasons]
    _compare_with_plans(verdict, run, named, criteria.plans)
    files = [session.file for session in named.sessions]
    verdict.notes.append(f"beside better results, only failures count in {some(files)}")


def _compare_with_plans(verdict: Verdict, run: Ledger, named: Ledger, plans: Sequence[Promise]) -> None:
    """Finds the named bystanders' tests that no plan has, or that another JUnit file has too."""
    planned: set[str] = set()
    for plan in plans:
        planned.update(plan.group_by_test())
    for test, own in named.by_test.items():
        postings = run.by_test.get(test, []) + own
        files = [posting.session.file for posting in postings if posting.session.is_junit]
        if planned and test not in planned:
            verdict.unplanned[test] = files[-1]
        elif len(files) > 1:
            verdict.doubled[test] = files
