"""Takes jobs through their life, on any backend.

    waiting --> running --> passed, failed, timed out or lost
       ^           |
       +-----------+        and from either of the two: cancelled

A job first *waits* for the runner, until the backend names no obstacle such as a busy GPU. The runner then
writes its script and *launches* it. On this machine it is running at once; on Slurm it waits on, in the
queue. A backend may hand back a job that never got its chance, as when its node failed. That job waits to be
launched again, in the same attempt.

A job is *over* when its script has exited and its files have arrived, and `ending` then reads its exit code
and its records. It is over too when its backend ends it, when it exceeds its time-out, or when somebody
writes its cancel file.

The runner is one loop with no threads. In each round it asks the backend for news, acts on them, launches
what it can, and sleeps. It saves each change to a job at once, so that `status` can show it, and so that
another runner can take over the jobs of one that was killed. On a signal, on an error, or on a failure
under --fail-fast, it cancels every job that is not over.
"""

import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from shardctl.errors import ShardctlError
from shardctl.jobs.backends.protocol import Backend, Exited, News, Relaunch
from shardctl.jobs.cancel import cancel_jobs
from shardctl.jobs.ending import TimeLimits, ending_of
from shardctl.jobs.job import Job, JobState, JobStatus
from shardctl.jobs.late_files import AWAITING_FILES, files_may_be_late
from shardctl.jobs.progress import ProgressTimer, Watcher
from shardctl.jobs.run import Run
from shardctl.jobs.script import JobScript

#: Between two rounds it sleeps for this share of its time so far, within these bounds in seconds. So a short
#: run ends promptly, and a long one costs little.
SLEEP_SHARE = 0.005
SHORTEST_SLEEP = 0.02
LONGEST_SLEEP = 0.5


def _unfinished(jobs: Sequence[Job]) -> list[Job]:
    return [job for job in jobs if not job.is_over]


def _sleep(seconds_so_far: float) -> None:
    time.sleep(min(LONGEST_SLEEP, max(SHORTEST_SLEEP, seconds_so_far * SLEEP_SHARE)))


class Runner:
    def __init__(
        self,
        run: Run,
        backend: Backend,
        time_limits: Mapping[str, TimeLimits],
        fail_fast: bool,
        watcher: Watcher,
    ) -> None:
        """`time_limits` are by `Job.plan`."""
        self._backend = backend
        self._time_limits = time_limits
        self._fail_fast = fail_fast
        self._watcher = watcher
        self._progress = ProgressTimer(run, watcher)
        #: By job name: the last news of the jobs whose files are waited for.
        self._exited: dict[str, Exited] = {}
        self.stopped_by: signal.Signals | None = None

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The loop acts on a signal between its steps, so that no job is half launched."""

        def remember(number: int, _frame: object) -> None:
            self.stopped_by = signal.Signals(number)

        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup ignores it
            numbers.append(signal.SIGHUP)
        before = {number: signal.signal(number, remember) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def run(self, scripts: Sequence[JobScript]) -> None:
        """Launch the scripts' jobs in this order, and return when all are over."""
        self._see_through([script.job for script in scripts], scripts)

    def wait_for(self, jobs: Sequence[Job]) -> None:
        """Return when these jobs, which another runner launched, are over."""
        self._see_through(jobs, scripts=[])

    def _see_through(self, jobs: Sequence[Job], scripts: Sequence[JobScript]) -> None:
        """Whatever goes wrong, no job is left running."""
        began = time.monotonic()
        reason_to_stop = None
        try:
            while _unfinished(jobs):
                self._poll(_unfinished(jobs))
                reason_to_stop = self._reason_to_stop(jobs)
                if reason_to_stop:
                    break
                self._launch_waiting(scripts)
                self._progress.report_if_due(jobs)
                if _unfinished(jobs):
                    _sleep(time.monotonic() - began)
        finally:
            self._cancel_rest(_unfinished(jobs), reason_to_stop or "by an error")

    def _poll(self, jobs: Sequence[Job]) -> None:
        news = self._backend.poll([job for job in jobs if job.launched and job.name not in self._exited])
        for job in jobs:
            if job.name in self._exited:
                self._end_if_files_are_there(job)
            else:
                self._act_on(job, news.get(job.name, job.status))

    def _act_on(self, job: Job, news: News) -> None:
        if isinstance(news, Relaunch):
            job.launched = False
            job.handle = ""
            job.started = None
            self._set_status(job, JobStatus(JobState.WAITING, news.reason))
        elif isinstance(news, Exited):
            self._backend.clean_up(job)
            job.ended = time.time()
            self._exited[job.name] = news
            self._end_if_files_are_there(job)
        elif news.state.is_over:
            self._backend.clean_up(job)
            self._set_status(job, ending_of(job, news))
        elif job.is_marked_cancelled():
            self._cancel([job], reason="")  # the mark keeps the reason that it has
        elif self._must_time_out(job):
            self._backend.stop([job])
            self._set_status(job, JobStatus(JobState.TIMED_OUT, f"after {job.timeout:g}s"))
        else:
            self._set_status(job, news)

    def _end_if_files_are_there(self, job: Job) -> None:
        if not files_may_be_late(job):
            self._set_status(job, ending_of(job, self._exited.pop(job.name), self._time_limits[job.plan]))
        elif job.is_marked_cancelled():
            self._cancel([job], reason="")
        else:
            self._set_status(job, AWAITING_FILES)

    def _must_time_out(self, job: Job) -> bool:
        """Whether it is past a time-out that its backend leaves to the runner."""
        seconds = job.seconds()
        if not job.timeout or seconds is None:
            return False
        return seconds > job.timeout and not self._backend.enforces(job.timeout)

    def _set_status(self, job: Job, status: JobStatus) -> None:
        if status == job.status:
            return
        job.status = status
        if job.state is JobState.RUNNING and not job.started:
            job.started = job.ended or time.time()
        if job.is_over and not job.ended:
            job.ended = time.time()
        job.save()
        self._watcher.job_changed(job)

    def _reason_to_stop(self, jobs: Sequence[Job]) -> str | None:
        if self.stopped_by:
            return f"by {self.stopped_by.name}"
        if self._fail_fast:
            for job in jobs:
                if job.state.is_failure:
                    return f"after {job.name}"
        return None

    def _launch_waiting(self, scripts: Sequence[JobScript]) -> None:
        for script in scripts:
            if self.stopped_by:
                return
            if not (script.job.is_over or script.job.launched):
                self._try_to_launch(script)

    def _try_to_launch(self, script: JobScript) -> None:
        job = script.job
        if obstacle := self._backend.obstacle(job):
            self._set_status(job, JobStatus(JobState.WAITING, obstacle))
            return
        script.write(self._backend.header(job))
        if not job.handle:  # with one, a launch that seemed to fail may be running
            job.prepare_files()
        job.save_as_launched()
        job.launched = self._backend.launch(job)
        job.save()
        if job.launched:
            self._watcher.job_changed(job)

    def _cancel(self, jobs: Sequence[Job], reason: str) -> None:
        cancel_jobs(self._backend, jobs, reason)
        for job in jobs:
            self._exited.pop(job.name, None)
            if files_may_be_late(job):
                self._set_status(job, job.cancelled_status())
            else:
                self._set_status(job, ending_of(job, Exited()))

    def _cancel_rest(self, jobs: Sequence[Job], reason: str) -> None:
        if not jobs:
            return
        try:
            self._cancel(jobs, reason)
        except ShardctlError as error:
            # If an error is what stopped the run, it says more than this one.
            cause = error.__context__
            if not isinstance(cause, ShardctlError):
                cause = error
            raise ShardctlError(
                f"{cause}\nJobs may be left in the queue: see `shardctl status` and `cancel`."
            ) from None
