"""Submits jobs to Slurm and watches them. It needs only sbatch, squeue, sinfo and scancel.

Jobs are found in the queue by name, since an id is lost if sbatch's answer is, or if the runner dies just
then. One squeue serves all jobs, at intervals that grow while nothing new is submitted.

A cluster fails in several ways, and each has its own answer:

- An account is *full*, so that sbatch refuses a job or the job pends. The job moves on to the next of its
  accounts, and later jobs avoid the full one. When all are full, it waits in the last.
- A *passing fault*, such as a time-out, says nothing about any job. The call is made again after a pause.
- A job *loses its node*, to a failure or to preemption. It is submitted again.
- Any other refusal, or a wait that `slurm_pending` finds to be in vain, ends the run with an error.
"""

import time
from collections import Counter
from collections.abc import Mapping, Sequence

from shardctl.config.settings import SlurmAccount, SlurmSettings
from shardctl.errors import ShardctlError
from shardctl.jobs.backends import slurm_client
from shardctl.jobs.backends.protocol import Exited, News, Relaunch
from shardctl.jobs.backends.slurm_client import AccountFull, PassingFault, Submission
from shardctl.jobs.backends.slurm_header import sbatch_header, slurm_name, stated_options
from shardctl.jobs.backends.slurm_pending import PendingJobs
from shardctl.jobs.job import Job, JobState, JobStatus
from shardctl.suite.exit_codes import ExitCode

MAX_SUBMIT_TRIES = 5
MAX_POLL_TRIES = 20
MAX_CANCEL_TRIES = 5
#: How often one job is submitted again after it has lost its node.
MAX_LOST_NODES = 2
#: In seconds.
FIRST_PAUSE = 1.0
LONGEST_PAUSE = 30.0
#: The handle of a job that sbatch may or may not have accepted.
_UNSURE = "?"


class _Pause:
    """Spares the controller: a time in which no call is made, and which can grow from one to the next."""

    def __init__(self, growth: float) -> None:
        self._growth = growth
        self._seconds = FIRST_PAUSE
        self._end = 0.0

    def is_over(self) -> bool:
        return time.monotonic() >= self._end

    def begin(self) -> None:
        self._end = time.monotonic() + self._seconds

    def lengthen(self) -> None:
        self._seconds = min(self._seconds * self._growth, LONGEST_PAUSE)

    def reset(self) -> None:
        self._seconds = FIRST_PAUSE

    def cut_short(self) -> None:
        self._end = min(self._end, time.monotonic() + FIRST_PAUSE)


def _news_in(job: Job, submission: Submission) -> JobStatus | Exited:
    if submission.is_waiting:
        return JobStatus(JobState.WAITING, submission.reason)
    if not submission.is_over:
        if job.has_pytests_verdict() and not submission.was_chosen_for_preemption:
            return Exited()  # Slurm may take minutes more, for its epilog
        return JobStatus(JobState.RUNNING, f"Slurm job {submission.id}")
    reason = f"Slurm job {submission.id}: {submission.state}"
    if submission.imposed_state:
        return JobStatus(submission.imposed_state, reason)
    return Exited(reason, submission.end)


class Slurm:
    def __init__(self, settings: Mapping[str, SlurmSettings]) -> None:
        """`settings` are by platform tag."""
        self._settings = settings
        self._full_accounts: set[SlurmAccount] = set()
        #: The account of each job that this process has submitted, by the job's name.
        self._submitted_to: dict[str, SlurmAccount] = {}
        #: Submissions that a later one is to replace.
        self._abandoned_ids: set[str] = set()
        self._has_jobs_in_queue = False
        self._pending = PendingJobs()

        self._submit_pause = _Pause(growth=2)
        self._last_refusal = ""
        self._poll_pause = _Pause(growth=1.3)
        #: The jobs whose scripts had written an exit code by the last poll, by name.
        self._with_exit_code: set[str] = set()

        #: The first two are by job name.
        self._failed_submits: Counter[str] = Counter()
        self._lost_nodes: Counter[str] = Counter()
        self._failed_polls_in_a_row = 0

    # What a job asks for

    def _settings_for(self, job: Job) -> SlurmSettings:
        settings = SlurmSettings()
        for tag in ["default", *job.platforms]:
            if tag in self._settings:
                settings = settings.overridden_by(self._settings[tag])
        return settings

    def _account_for(self, job: Job) -> SlurmAccount:
        """The first that is not known to be full, or else the last."""
        accounts = self._settings_for(job).accounts or [SlurmAccount()]
        for account in accounts:
            if account not in self._full_accounts:
                return account
        return accounts[-1]

    def check(self, job: Job) -> None:
        if job.gpus and job.gpus % job.nodes != 0:
            raise ShardctlError(f"{job.name}: {job.gpus} GPUs do not divide evenly over {job.nodes} nodes.")
        self.header(job)  # it refuses what a script cannot hold

    def header(self, job: Job) -> list[str]:
        return sbatch_header(job, self._settings_for(job), self._account_for(job))

    def enforces(self, timeout: float) -> bool:
        return timeout % 60 == 0  # Slurm counts in minutes

    # Submitting

    def obstacle(self, job: Job) -> str | None:
        if self._submit_pause.is_over():
            return None
        return self._last_refusal

    def launch(self, job: Job) -> bool:
        account = self._account_for(job)
        try:
            job.handle = self._submit(job)
        except PassingFault as fault:
            self._count_failed_submit(job, fault)
            self._pause_submitting(fault)
            return False
        except AccountFull as refusal:
            job.handle = ""
            self._after_full_account(job, account, refusal)
            return False
        except ShardctlError:
            job.handle = ""
            raise
        job.reason = "submitted"
        self._submitted_to[job.name] = account
        self._has_jobs_in_queue = True
        self._submit_pause.reset()
        self._poll_pause.reset()
        self._poll_pause.begin()
        return True

    def _submit(self, job: Job) -> str:
        """Returns the submission's id. If it raises, the job's handle says that nobody knows."""
        if job.handle == _UNSURE:  # a submission that timed out may have been accepted all the same
            earlier = self._submissions_of([job]).get(job.name)
            if earlier:
                return earlier.id
        job.handle = _UNSURE
        return slurm_client.submit(slurm_name(job), job.script_file, stated_options(job, self.header(job)))

    def _after_full_account(self, job: Job, account: SlurmAccount, refusal: AccountFull) -> None:
        self._full_accounts.add(account)
        if self._account_for(job) != account:
            return  # the next one can be tried at once
        if not self._has_jobs_in_queue:  # otherwise they will make room as they end, however long that takes
            self._count_failed_submit(job, refusal)
        self._pause_submitting(refusal)

    def _count_failed_submit(self, job: Job, error: ShardctlError) -> None:
        self._failed_submits[job.name] += 1
        if self._failed_submits[job.name] >= MAX_SUBMIT_TRIES:
            raise ShardctlError(
                f"gave up submitting {job.name} after {MAX_SUBMIT_TRIES} tries: {error}"
            ) from None

    def _pause_submitting(self, error: ShardctlError) -> None:
        self._last_refusal = str(error)
        self._submit_pause.begin()
        self._submit_pause.lengthen()

    # Watching

    def _submissions_of(self, jobs: Sequence[Job]) -> dict[str, Submission]:
        """The latest of each job, by the job's name."""
        job_names = {slurm_name(job): job.name for job in jobs}
        latest = {}
        for submission in slurm_client.submissions_named(job_names):
            if submission.name in job_names and submission.id not in self._abandoned_ids:
                latest[job_names[submission.name]] = submission
        return latest

    def poll(self, jobs: Sequence[Job]) -> dict[str, News]:
        self._has_jobs_in_queue = bool(jobs)
        # A pass needs no word from Slurm. Any other end may have been Slurm's doing.
        codes = {job.name: job.exit_code() for job in jobs}
        news: dict[str, News] = {name: Exited() for name, code in codes.items() if code == ExitCode.OK}
        others = [job for job in jobs if job.name not in news]
        self._hurry_for_new_endings({job.name for job in others if codes[job.name] is not None})
        if others and self._poll_pause.is_over():
            self._poll_pause.lengthen()
            self._poll_pause.begin()
            news.update(self._ask_about(others))
        return news

    def _hurry_for_new_endings(self, with_exit_code: set[str]) -> None:
        if with_exit_code - self._with_exit_code:
            self._poll_pause.cut_short()
        self._with_exit_code = with_exit_code

    def _ask_about(self, jobs: Sequence[Job]) -> dict[str, News]:
        news = {}
        try:
            submissions = self._submissions_of(jobs)
            for job in jobs:
                news[job.name] = self._news_of(job, submissions.get(job.name))
        except PassingFault as fault:  # a failed squeue does not mean that anything has ended
            self._failed_polls_in_a_row += 1
            if self._failed_polls_in_a_row >= MAX_POLL_TRIES:
                raise ShardctlError(
                    f"Slurm has not answered {MAX_POLL_TRIES} times in a row: {fault}"
                ) from None
        else:
            self._failed_polls_in_a_row = 0
        return news

    def _news_of(self, job: Job, submission: Submission | None) -> News:
        if submission is None:
            return Exited("Slurm no longer knows the job")
        news = _news_in(job, submission)
        if job.name not in self._submitted_to:  # another process submitted it, so this one only looks
            return news
        if self._pending.can_never_start(submission):
            raise ShardctlError(
                f"{job.name} can never start: Slurm holds job {submission.id} in "
                f"{','.join(submission.partitions)} for {submission.reason}. "
                "Check its time-out, nodes and GPUs against the limits of the partition and the account."
            )
        if self._is_to_be_replaced(job, submission):
            self._abandoned_ids.add(submission.id)
            return Relaunch(news.reason)
        return news

    def _is_to_be_replaced(self, job: Job, submission: Submission) -> bool:
        if submission.waits_in_full_account:
            return self._leave_full_account(job, submission)
        if submission.has_lost_its_node:
            self._lost_nodes[job.name] += 1
            return self._lost_nodes[job.name] <= MAX_LOST_NODES
        return False

    def _leave_full_account(self, job: Job, submission: Submission) -> bool:
        """Give up the job's place in the queue. False if no account has room, or if it has just started."""
        self._full_accounts.add(self._submitted_to[job.name])
        if self._account_for(job) in self._full_accounts:
            return False
        slurm_client.cancel_if_pending(submission)
        afterwards = self._submissions_of([job]).get(job.name, submission)
        return afterwards.imposed_state is JobState.CANCELLED

    def positions(self, jobs: Sequence[Job]) -> dict[str, int]:
        job_names = {slurm_name(job): job.name for job in jobs if job.state is JobState.WAITING}
        if not job_names:
            return {}
        try:
            positions = slurm_client.pending_positions()
        except PassingFault:
            return {}
        return {job_names[name]: position for name, position in positions.items() if name in job_names}

    # Ending

    def stop(self, jobs: Sequence[Job]) -> None:
        if not jobs:
            return
        for tries in range(1, MAX_CANCEL_TRIES + 1):
            try:
                submissions = self._submissions_of(jobs).values()
                slurm_client.cancel(submission for submission in submissions if not submission.is_over)
                return
            except PassingFault:
                if tries == MAX_CANCEL_TRIES:
                    raise
                time.sleep(FIRST_PAUSE)

    def clean_up(self, job: Job) -> None:
        """Slurm ends what is left of a job."""
