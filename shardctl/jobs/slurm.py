"""Submits jobs to Slurm and watches them. It needs only sbatch, squeue and scancel."""

import math
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shardctl.config.settings import SlurmAccount, SlurmSettings
from shardctl.errors import ShardctlError
from shardctl.jobs.backend import ENDED, Seen
from shardctl.jobs.run import CANCELLED, LOST, RUNNING, TIMED_OUT, WAITING, Job
from shardctl.jobs.slurm_client import FULL, NEVER, Full, PassingFault, call

MAX_SUBMIT_FAULTS = 5
MAX_POLL_FAULTS = 20
MAX_NODE_FAULTS = 2
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 30.0
_NODE_FAULTS = ("NODE_FAIL", "BOOT_FAIL", "PREEMPTED")
_STATES = {
    **dict.fromkeys(("PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED"), WAITING),
    **dict.fromkeys(("COMPLETED", "FAILED"), ENDED),
    **dict.fromkeys(("TIMEOUT", "DEADLINE"), TIMED_OUT),
    **dict.fromkeys((*_NODE_FAULTS, "OUT_OF_MEMORY"), LOST),
    "CANCELLED": CANCELLED,
}
_UNSURE = "?"  # the handle of a job that sbatch may or may not have accepted


class _Queued(NamedTuple):
    id: str
    state: str
    partition: str
    reason: str


def _slurm_name(job: Job) -> str:
    """Jobs are found by name: an id is lost if sbatch's answer is, or if the runner dies just then."""
    return f"{re.sub(r'[^A-Za-z0-9_.-]', '_', job.name)}.{job.token}"


def _directive(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise ShardctlError(f"an sbatch argument cannot hold a line break: {text!r}")
    return f"#SBATCH {text}"


def _option(name: str, value: object) -> str:
    plain = re.fullmatch(r"[\w@%+=:,./-]+", str(value))
    return (
        f"--{name}={value}" if plain else '--{}="{}"'.format(name, re.sub(r'["\\]', r"\\\g<0>", str(value)))
    )


class Slurm:
    def __init__(self, settings: Mapping[str, SlurmSettings]) -> None:
        self._settings = settings
        self._full: set[SlurmAccount] = set()
        self._chosen: dict[str, SlurmAccount] = {}
        self._left: set[str] = set()  # ids of submissions that were given up
        self._faults: Counter[str] = Counter()
        self._has_queued = False
        self._pause, self._next_poll = FIRST_PAUSE, 0.0
        self._submit_pause, self._next_submit, self._why_not = FIRST_PAUSE, 0.0, ""

    def _of(self, job: Job) -> SlurmSettings:
        settings = SlurmSettings()
        for tag in ["default", *job.platforms]:
            settings = settings.overridden_by(self._settings.get(tag, SlurmSettings()))
        return settings

    def _choices(self, job: Job) -> Sequence[SlurmAccount]:
        return self._of(job).accounts or [SlurmAccount()]

    def _choice(self, job: Job) -> SlurmAccount:
        """The first that is not known to be full. When all are, the job waits in the last."""
        choices = self._choices(job)
        return next((choice for choice in choices if choice not in self._full), choices[-1])

    def check(self, job: Job) -> None:
        if (job.gpus or 0) % job.nodes:
            raise ShardctlError(f"{job.name}: {job.gpus} GPUs do not divide evenly over {job.nodes} nodes.")
        self.header(job)

    def header(self, job: Job) -> list[str]:
        own, (account, qos) = self._of(job), self._choice(job)
        per_node = int(own.gres is not None) if job.gpus is None else job.gpus // job.nodes
        options = {
            "job-name": _slurm_name(job),
            "output": str(job.file("log")).replace("%", "%%"),
            "open-mode": "append",
            "nodes": job.nodes,
            "gres": per_node and f"{own.gres or 'gpu'}:{per_node}",
            "time": job.timeout and math.ceil(job.timeout / 60),
            "partition": own.partition,
            "segment": own.segment,
            "account": account,
            "qos": qos,
        }
        given = [_option(name, value) for name, value in options.items() if value]
        return list(map(_directive, [*given, "--no-requeue", *(own.args or ())]))

    def obstacle(self, job: Job) -> str | None:
        return self._why_not if time.monotonic() < self._next_submit else None

    def _back_off(self, why: ShardctlError) -> bool:
        self._why_not, self._next_submit = str(why), time.monotonic() + self._submit_pause
        self._submit_pause = min(self._submit_pause * 2, LONGEST_PAUSE)
        return False

    def _submit(self, job: Job) -> str:
        # A submission that timed out may have been accepted all the same.
        if job.handle == _UNSURE and (earlier := self._queue([job]).get(job.name)):
            return earlier.id
        job.handle = _UNSURE
        # The name is given again here, where no configured argument or variable can override it.
        answer = call("sbatch", "--parsable", f"--job-name={_slurm_name(job)}", str(job.file("sh")))
        return answer.strip().rpartition("\n")[2].partition(";")[0]

    def launch(self, job: Job) -> bool:
        choice = self._choice(job)
        try:
            job.handle = self._submit(job)
        except (Full, PassingFault) as error:
            if isinstance(error, Full):
                job.handle = ""
                self._full.add(choice)
                if self._choice(job) != choice:
                    return False
                if self._has_queued:
                    return self._back_off(error)  # our own jobs will make room
            self._faults[f"submit {job.name}"] += 1
            if self._faults[f"submit {job.name}"] >= MAX_SUBMIT_FAULTS:
                raise ShardctlError(
                    f"gave up submitting {job.name} after {MAX_SUBMIT_FAULTS} tries: {error}"
                ) from None
            return self._back_off(error)
        except ShardctlError:
            job.handle = ""
            raise
        self._chosen[job.name], job.reason, self._has_queued = choice, "submitted", True
        self._submit_pause = self._pause = FIRST_PAUSE
        self._next_poll = time.monotonic() + FIRST_PAUSE
        return True

    def _queue(self, jobs: Sequence[Job]) -> dict[str, _Queued]:
        names = {_slurm_name(job): job.name for job in jobs}
        text = call(
            "squeue",
            "--noheader",
            "--all",
            "--states=all",
            f"--name={','.join(names)}",
            "--format=%j|%i|%T|%P|%r",
        )
        rows = [row for line in text.splitlines() if len(row := line.strip().split("|", 4)) == 5]
        rows.sort(key=lambda row: (len(row[1]), row[1]))  # the latest submission counts
        return {
            names[name]: _Queued(*rest) for name, *rest in rows if name in names and rest[0] not in self._left
        }

    def _moved_on(self, job: Job, queued: _Queued) -> bool:
        """Give up a place in a full account for one in the next, unless the job has just started."""
        self._full.add(self._chosen[job.name])
        if self._choice(job) in self._full:
            return False
        call("scancel", "--state=PENDING", queued.id)
        return self._queue([job]).get(job.name, queued).state == "CANCELLED"

    def _judge(self, job: Job, queued: _Queued | None) -> Seen:
        if queued is None:
            return Seen(ENDED, "Slurm no longer knows the job")
        state, own = _STATES.get(queued.state, RUNNING), job.name in self._chosen
        again = (
            own and state == WAITING and bool(re.search(FULL, queued.reason)) and self._moved_on(job, queued)
        )
        if own and state == WAITING and re.search(NEVER, queued.reason):
            raise ShardctlError(
                f"{job.name} can never start: Slurm holds job {queued.id} in {queued.partition} for "
                f"{queued.reason}. "
                "Check its time-out, nodes and GPUs against the limits of the partition and the account."
            )
        if own and queued.state in _NODE_FAULTS:
            self._faults[job.name] += 1
            again = self._faults[job.name] <= MAX_NODE_FAULTS
        if again:
            self._left.add(queued.id)
        reasons = {WAITING: queued.reason, RUNNING: f"Slurm job {queued.id}"}
        return Seen(state, reasons.get(state, f"Slurm job {queued.id}: {queued.state}"), again)

    def poll(self, jobs: Sequence[Job]) -> dict[str, Seen]:
        self._has_queued = bool(jobs)
        # pytest's own verdicts need no word from Slurm. Any other end may have been Slurm's doing.
        news = {job.name: Seen(ENDED) for job in jobs if job.exit_code() in (0, 1)}
        others = [job for job in jobs if job.name not in news]
        if not others or time.monotonic() < self._next_poll:
            return news
        self._pause = min(self._pause * 1.3, LONGEST_PAUSE)
        self._next_poll = time.monotonic() + self._pause
        try:
            queue = self._queue(others)
            for job in others:
                news[job.name] = self._judge(job, queue.get(job.name))
            self._faults["poll"] = 0
        except PassingFault as error:  # a failed squeue does not mean that anything has ended
            self._faults["poll"] += 1
            if self._faults["poll"] >= MAX_POLL_FAULTS:
                raise ShardctlError(
                    f"Slurm has not answered {MAX_POLL_FAULTS} times in a row: {error}"
                ) from None
        return news

    def stop(self, jobs: Sequence[Job]) -> None:
        for attempt in range(MAX_SUBMIT_FAULTS if jobs else 0):
            try:
                if alive := [
                    q.id for q in self._queue(jobs).values() if _STATES.get(q.state) in (None, WAITING)
                ]:
                    call("scancel", *alive)
                return
            except PassingFault:
                if attempt + 1 == MAX_SUBMIT_FAULTS:
                    raise
                time.sleep(FIRST_PAUSE)

    def clean_up(self, job: Job) -> None:
        """Slurm ends what is left of a job."""

    def enforces(self, timeout: float) -> bool:
        return timeout % 60 == 0  # Slurm counts in minutes

    def positions(self, jobs: Sequence[Job]) -> dict[str, int]:
        names = {_slurm_name(job): job.name for job in jobs if job.state == WAITING}
        text = (
            call("squeue", "--noheader", "--all", "--states=PENDING", "--sort=-p,i", "--format=%P|%j")
            if names
            else ""
        )
        ahead: Counter[str] = Counter()
        positions = {}
        for line in text.splitlines():
            partition, _, name = line.strip().partition("|")
            ahead[partition] += 1
            if name in names:
                positions[names[name]] = ahead[partition]
        return positions
