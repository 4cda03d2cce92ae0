"""JUnit XML that cannot be placed among better results. It proves nothing, but what is wrong in it counts."""

from shardctl.checkout.source import Answer
from shardctl.errors import some
from shardctl.results.findings import Failure, Verdict
from shardctl.results.ledger import Ledger
from shardctl.results.question import Question
from shardctl.results.session import Origin, Session


def bystanders_in(ledger: Ledger, question: Question) -> set[Session]:
    junit = {session for session in ledger.sessions if session.is_junit}
    if not question.plans:
        return junit
    beside = {session for session in junit if session.beside_records}
    plain = {session for session in junit if session.origin is Origin.PLAIN_JUNIT}
    return beside if len(plain) == len(ledger.sessions) else beside | plain


def _compare_with_plans(verdict: Verdict, run: Ledger, named: Ledger, question: Question) -> None:
    planned = {test for plan in question.plans for tests in plan.tests for test in tests}
    for test, postings in named.history.items():
        sessions = [posting.session for posting in (*run.history.get(test, ()), *postings)]
        files = [session.file for session in sessions if session.is_junit]
        if planned and test not in planned:
            verdict.unplanned[test] = files[-1]
        elif len(files) > 1:
            verdict.doubled[test] = files


def hear(verdict: Verdict, run: Ledger, bystanders: Ledger, question: Question) -> None:
    """A file that was found in a folder may be of an inner pytest, so only the run's tests count in it."""
    bystanders = bystanders.where(lambda session: question.is_source(session.header.source) is not Answer.NO)
    for failure in bystanders.failures:
        if failure.result.id in run.history or not failure.session.beside_records:
            verdict.failed.append(Failure.of(failure, failure.session.file))
    named = bystanders.where(lambda session: not session.beside_records)
    if not named.sessions:
        return
    verdict.problems += named.unmatched()
    for session, fault in named.faults.items():
        verdict.problems += [f"{session.file}: {reason}" for reason in fault.reasons]
    _compare_with_plans(verdict, run, named, question)
    files = [session.file for session in named.sessions]
    verdict.notes.append(f"beside better results, only failures count in {some(files)}")
