"""Says how a job ended. It has passed only if its exit code and its records both say so."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from shardctl.errors import count, some
from shardctl.jobs.backends.protocol import Exited
from shardctl.jobs.job import Job, JobState, JobStatus
from shardctl.results.ledger import Ledger, Posting
from shardctl.results.result import Outcome
from shardctl.suite.exit_codes import ExitCode

#: A shell reports a process that a signal ended as this plus the signal's number.
SIGNAL_EXIT_BASE = 128


class TimeLimits(NamedTuple):
    """How many seconds each test of a split may take."""

    own: Mapping[str, float]
    default: float | None

    def of(self, test: str) -> float | None:
        return self.own.get(test, self.default)


NO_LIMITS = TimeLimits({}, default=None)


def ending_of(job: Job, news: Exited | JobStatus, limits: TimeLimits = NO_LIMITS) -> JobStatus:
    """The last status of a job whose backend says that it is over."""
    if job.is_marked_cancelled() and not job.has_pytests_verdict():
        return job.cancelled_status()
    if isinstance(news, JobStatus):  # the backend ended it, and knows why
        return news
    return _ending_by_files(job, news, limits)


def _ending_by_files(job: Job, exited: Exited, limits: TimeLimits) -> JobStatus:
    """The first cause that applies is named, so those that explain others come first."""
    code = job.exit_code()
    ledger = job.ledger()
    failures = _failures_by_outcome(job, ledger, code, limits)
    if Outcome.TIMEOUT in failures:
        return JobStatus(JobState.TIMED_OUT, some(failures[Outcome.TIMEOUT], 1))
    if Outcome.DIED in failures:
        return JobStatus(JobState.LOST, f"died in {some(failures[Outcome.DIED], 1)}")
    if code is None or code > SIGNAL_EXIT_BASE:
        return JobStatus(JobState.LOST, exited.reason or "it was killed")
    if Outcome.FAILED in failures:
        return _failed(set(failures[Outcome.FAILED]), has_run_all=len(ledger.by_test) >= job.tests)
    if code != ExitCode.OK:
        return JobStatus(JobState.FAILED, f"pytest exited {code}")
    if len(ledger.by_test) < job.tests:
        return JobStatus(JobState.LOST, f"only {len(ledger.by_test)} of {job.tests} tests have results")
    if faults := list(ledger.standing_faults.values()):
        return JobStatus(JobState.FAILED, faults[0].reasons[0])
    return JobStatus(JobState.PASSED)


def _failed(tests: set[str], has_run_all: bool) -> JobStatus:
    reason = f"{count(len(tests), 'test')} failed"
    if not has_run_all:
        reason += ", and pytest stopped early, as under --maxfail"
    return JobStatus(JobState.FAILED, reason)


def _failures_by_outcome(
    job: Job, ledger: Ledger, code: int | None, limits: TimeLimits
) -> dict[Outcome, list[str]]:
    ended = job.ended or time.time()
    failures: dict[Outcome, list[str]] = {}
    for failure in ledger.standing_failures:
        outcome = failure.result.outcome
        # The plugin records its time-outs, unless the test holds the interpreter's lock. Then it can only
        # end the process with this code, and only the runner knows when that was.
        if outcome is Outcome.DIED and code == ExitCode.TESTS_FAILED and _is_overdue(failure, limits, ended):
            outcome = Outcome.TIMEOUT
        failures.setdefault(outcome, []).append(failure.result.id)
    return failures


def _is_overdue(failure: Posting, limits: TimeLimits, ended: float) -> bool:
    limit = limits.of(failure.result.id)
    if not limit:
        return False
    began = failure.session.header.started + failure.result.start
    return ended - began >= limit
