"""Takes jobs from waiting to an outcome, on any backend."""

import os
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, count, some
from shardctl.files import write_atomic
from shardctl.jobs.backend import ENDED, Backend, Seen
from shardctl.jobs.local import Local
from shardctl.jobs.run import CANCELLED, FAILED, LOST, PASSED, RUNNING, TIMED_OUT, WAITING, Job, Run
from shardctl.jobs.script import write_job_files
from shardctl.jobs.slurm import Slurm
from shardctl.results.result import Outcome
from shardctl.sharding.split import Split

TICK_SECONDS = 0.02
LONGEST_TICK = 0.5


def backend_of(project: Project, settings: Mapping[str, Any]) -> Backend:
    if settings["on"] == "slurm":
        return Slurm(project.settings.slurm)

    gpus, slots = settings["devices"], settings["jobs"]
    return Local(slots or max(os.cpu_count() or 1, len(gpus or ())), gpus)


def _time_limit(split: Split | None, test: str) -> float | None:
    if split is None:
        return None
    entry = next((found.entry for found in split.suite.tests if found.id == test), None)
    return entry.timeout * 60 if entry and entry.timeout else split.options.pytest.test_timeout


def outcome(job: Job, seen: Seen, split: Split | None = None) -> tuple[str, str]:
    """Of a job that is over. It has passed only if its exit code and its records both say so."""
    if job.file("cancel").exists() and job.exit_code() not in (0, 1):
        return CANCELLED, job.file("cancel").read_text()
    if seen.state != ENDED:
        return seen.state, seen.reason
    code, ledger = job.exit_code(), job.ledger()
    by_outcome: dict[Outcome, list[str]] = {}
    for session, result in ledger.standing_failures:
        limit = _time_limit(split, result.id) if result.outcome is Outcome.DIED and code == 1 else None
        overdue = limit and time.time() - session.header.started - result.start >= limit
        by_outcome.setdefault(Outcome.TIMEOUT if overdue else result.outcome, []).append(result.id)
    if Outcome.TIMEOUT in by_outcome:
        return TIMED_OUT, some(by_outcome[Outcome.TIMEOUT], 1)
    if Outcome.DIED in by_outcome:
        return LOST, f"died in {some(by_outcome[Outcome.DIED], 1)}"
    if code is None or code > 128:
        return LOST, seen.reason or "it was killed"
    if Outcome.FAILED in by_outcome:
        return FAILED, f"{count(len(set(by_outcome[Outcome.FAILED])), 'test')} failed"
    if code:
        return FAILED, f"pytest exited {code}"
    if len(ledger.history) < job.tests:
        return LOST, f"only {len(ledger.history)} of {job.tests} tests have results"
    if faults := list(ledger.standing_faults.values()):
        return FAILED, faults[0].reasons[0]
    return PASSED, ""


def cancel(backend: Backend, jobs: Sequence[Job], why: str) -> None:
    """Works from any process. A script looks for the mark first, so a job cancelled now never starts."""
    for job in jobs:
        if not job.file("cancel").exists():
            write_atomic(job.file("cancel"), why)
    backend.stop([job for job in jobs if job.launched or job.handle])


class Runner:
    def __init__(
        self,
        project: Project,
        run: Run,
        splits: Mapping[str, Split],
        fail_fast: bool,
        show: Callable[[Job | None], None],
    ) -> None:
        """`show` is called with each job that changes state, and with None as time passes."""
        self._project, self._splits, self._fail_fast, self._show = project, splits, fail_fast, show
        self.backend = backend_of(project, run.settings)
        self.signal: int | None = None

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The loop acts on a signal between its steps, so that no job is half launched."""

        def remember(number: int, _: object) -> None:
            self.signal = number

        hang_up = [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]  # nohup
        before = {
            number: signal.signal(number, remember) for number in (signal.SIGINT, signal.SIGTERM, *hang_up)
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _set(self, job: Job, state: str, reason: str) -> None:
        if (state, reason) != (job.state, job.reason):
            job.state, job.reason = state, reason
            job.started = job.started or (time.time() if state == RUNNING else None)
            job.ended = time.time() if job.is_over else None
            job.save()
            self._show(job)

    def _launch(self, job: Job) -> None:
        if why := self.backend.obstacle(job):
            self._set(job, WAITING, why)
            return
        write_job_files(self._project, job, self._fail_fast, self.backend.header(job))
        job.launched = True
        job.save()  # first, so that whoever comes after a crash looks for it
        job.launched = False  # in case it is refused
        job.launched = self.backend.launch(job)
        job.save()
        if job.launched:
            self._show(job)

    def _cancel(self, jobs: Sequence[Job], why: str) -> None:
        cancel(self.backend, jobs, why)
        for job in jobs:
            self._set(job, *outcome(job, Seen(ENDED)))

    def _step(self, jobs: Sequence[Job]) -> None:
        news = self.backend.poll([job for job in jobs if job.launched])
        for job in jobs:
            seen = news.get(job.name, Seen(job.state, job.reason))
            if seen.again:
                job.launched, job.started = False, None
                self._set(job, WAITING, seen.reason)
            elif seen.state not in (WAITING, RUNNING):
                self.backend.clean_up(job)
                self._set(job, *outcome(job, seen, self._splits[job.plan]))
            elif job.file("cancel").exists():
                self._cancel([job], "")
            elif (
                job.timeout
                and job.started
                and time.time() - job.started > job.timeout
                and not self.backend.enforces(job.timeout)
            ):
                self.backend.stop([job])
                self._set(job, TIMED_OUT, f"after {job.timeout:g}s")
            else:
                self._set(job, seen.state, seen.reason)

    def _reason_to_stop(self, jobs: Sequence[Job]) -> str | None:
        if self.signal:
            return f"by {signal.Signals(self.signal).name}"
        failed = [job.name for job in jobs if job.state in (FAILED, TIMED_OUT, LOST)]
        return f"after {failed[0]}" if self._fail_fast and failed else None

    def run(self, jobs: Sequence[Job]) -> None:
        """Until every job is over. Whatever goes wrong, none is left running."""
        began, why = time.monotonic(), "by an error"
        try:
            while pending := [job for job in jobs if not job.is_over]:
                self._step(pending)
                if stop := self._reason_to_stop(jobs):
                    why = stop
                    break
                for job in pending:
                    if not (job.is_over or job.launched or self.signal):
                        self._launch(job)
                self._show(None)
                if not all(job.is_over for job in pending):
                    time.sleep(min(LONGEST_TICK, max(TICK_SECONDS, (time.monotonic() - began) / 200)))
        finally:
            self._cancel_rest(jobs, why)

    def _cancel_rest(self, jobs: Sequence[Job], why: str) -> None:
        try:
            if rest := [job for job in jobs if not job.is_over]:
                self._cancel(rest, why)
        except ShardctlError as error:
            cause = error.__context__ if isinstance(error.__context__, ShardctlError) else error
            raise ShardctlError(
                f"{cause}\nJobs may be left in the queue: see `shardctl status` and `cancel`."
            ) from None
