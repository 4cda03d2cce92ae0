"""Bystanders: JUnit XML that can turn a verdict red, but cannot help to make it green.

A file counts as proof only if it is known which shard's tests it should hold. Records say that themselves.
JUnit XML needs a plan for it. And plain JUnit XML, which shardctl's plugin has not stamped, does not say
which code it ran, so it never adds up with results that do.

In a bystander that the user named, every failure and fault counts. One that was only found in a folder of
records may come from an inner pytest, started by a test, whose failures are on purpose. So there only
failures of the run's own tests count.
"""

from collections.abc import Sequence

from shardctl.checkout.source import Answer
from shardctl.errors import some
from shardctl.results.criteria import Criteria, PlannedTests
from shardctl.results.ledger import Ledger
from shardctl.results.session import Origin, Session
from shardctl.results.verdict import Failure, Verdict


def bystanders_in(ledger: Ledger, criteria: Criteria) -> set[Session]:
    """The sessions that are no proof, by the rules above."""
    junit = {session for session in ledger.sessions if session.is_junit}
    if not criteria.plans:
        return junit
    found = {session for session in junit if session.was_only_found}
    plain = {session for session in junit if session.origin is Origin.PLAIN_JUNIT}
    if len(plain) == len(ledger.sessions):
        return found
    return found | plain


def check_bystanders(verdict: Verdict, run: Ledger, bystanders: Ledger, criteria: Criteria) -> None:
    """Adds what is wrong in them to the verdict on `run`."""
    bystanders = bystanders.where(lambda session: criteria.checkout.was_run_by(session) is not Answer.NO)
    for failure in bystanders.failures:
        if failure.result.id in run.by_test or not failure.session.was_only_found:
            verdict.failed.append(Failure.of(failure, failure.session.file))
    named = bystanders.where(lambda session: not session.was_only_found)
    if not named.sessions:
        return
    verdict.problems += named.unmatched()  # test cases whose ids could not be recovered
    for session, fault in named.faults.items():
        verdict.problems += [f"{session.file}: {reason}" for reason in fault.reasons]
    _compare_with_plans(verdict, run, named, criteria.plans)
    files = [session.file for session in named.sessions]
    verdict.notes.append(f"beside better results, only failures count in {some(files)}")


def _compare_with_plans(verdict: Verdict, run: Ledger, named: Ledger, plans: Sequence[PlannedTests]) -> None:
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
