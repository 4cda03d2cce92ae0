"""A job: one shard of a run, with its state and its files."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from shardctl.digests import digest
from shardctl.enums import StrEnum
from shardctl.errors import ShardctlError
from shardctl.files import read_own, shown, write_atomic
from shardctl.results.following import Follower
from shardctl.results.ledger import Ledger
from shardctl.results.load import ResultFiles, read_records
from shardctl.suite.exit_codes import ExitCode

_FORMAT_KEY = "shardctl_job"


class JobState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    PASSED = "passed"
    FAILED = "failed"
    TIMED_OUT = "timed out"
    CANCELLED = "cancelled"
    #: It ended without a verdict.
    LOST = "lost"

    @property
    def is_over(self) -> bool:
        return self not in (JobState.WAITING, JobState.RUNNING)

    @property
    def is_failure(self) -> bool:
        return self in (JobState.FAILED, JobState.TIMED_OUT, JobState.LOST)


class JobStatus(NamedTuple):
    state: JobState
    reason: str = ""


def ledger_of(folder: Path) -> Ledger:
    """Of the records below a folder, which does not exist until a job is launched."""
    if not folder.is_dir():
        return Ledger([])
    return read_records(ResultFiles([folder]).records)


def _folder_of(run_folder: Path, folder_name: str) -> Path:
    return run_folder / "shards" / folder_name


class Job(msgspec.Struct, forbid_unknown_fields=True):
    """The fields after `folder_name` are the keys of the job's state.json."""

    run_folder: Path
    folder_name: str
    name: str
    #: The name of the file in the run's folder that pins its split.
    plan: str
    group: int
    #: None leaves the number to the backend.
    gpus: int | None
    nodes: int
    #: In seconds.
    timeout: float | None
    platforms: Sequence[str]

    #: Counts from 1; each rerun is one more. The fields below belong to the current attempt.
    attempt: int = 0
    #: How many tests it has to run.
    tests: int = 0
    state: JobState = JobState.WAITING
    reason: str = ""
    #: Whether it was handed to the backend, and what it is called there.
    launched: bool = False
    handle: str = ""
    started: float | None = None
    ended: float | None = None

    @classmethod
    def load(cls, run_folder: Path, folder_name: str) -> "Job":
        stored = read_own(_folder_of(run_folder, folder_name) / "state.json", _FORMAT_KEY)
        del stored[_FORMAT_KEY]
        if stored.get("timeout") == "":  # how shardctl 0.1 stores `--timeout ""`
            stored["timeout"] = None
        try:
            return msgspec.convert({**stored, "run_folder": run_folder, "folder_name": folder_name}, cls)
        except msgspec.ValidationError:
            raise ShardctlError(f"the state of {folder_name} in {shown(run_folder)} is damaged.") from None

    def save(self) -> None:
        stored = msgspec.structs.asdict(self)
        del stored["run_folder"], stored["folder_name"]
        write_atomic(self.folder / "state.json", json.dumps({_FORMAT_KEY: 1, **stored}))

    def save_as_launched(self) -> None:
        """Only the file says so. If the runner dies while it launches the job, the next one looks for it."""
        msgspec.structs.replace(self, launched=True).save()

    def begin_attempt(self, tests: int) -> None:
        self.attempt += 1
        self.tests = tests
        self.status = JobStatus(JobState.WAITING)
        self.launched = False
        self.handle = ""
        self.started = None
        self.ended = None

    @property
    def status(self) -> JobStatus:
        return JobStatus(self.state, self.reason)

    @status.setter
    def status(self, status: JobStatus) -> None:
        self.state = status.state
        self.reason = status.reason

    @property
    def is_over(self) -> bool:
        return self.state.is_over

    @property
    def devices_needed(self) -> int:
        """Where there are devices to share, a job that does not say takes one."""
        if self.gpus is None:
            return 1
        return self.gpus

    @property
    def token(self) -> str:
        """Tells this attempt's processes and Slurm jobs from all others."""
        return digest([f"{self.folder} {self.attempt}"])

    def seconds(self) -> float | None:
        """How long it ran, or has been running. None if it has not started."""
        if not self.started:
            return None
        return (self.ended or time.time()) - self.started

    @property
    def folder(self) -> Path:
        return _folder_of(self.run_folder, self.folder_name)

    @property
    def plan_file(self) -> Path:
        return self.run_folder / self.plan

    @property
    def results_folder(self) -> Path:
        return self.run_folder / "results" / self.folder_name / str(self.attempt)

    @property
    def script_file(self) -> Path:
        return self.folder / f"{self.attempt}.sh"

    @property
    def log_file(self) -> Path:
        return self.folder / f"{self.attempt}.log"

    @property
    def exit_file(self) -> Path:
        return self.folder / f"{self.attempt}.exit"

    @property
    def cancel_file(self) -> Path:
        """Any process may write it, with the reason, to cancel this attempt."""
        return self.folder / f"{self.attempt}.cancel"

    def step_file(self, number: int) -> Path:
        """Lists the tests of a pytest process that runs only some of the shard."""
        return self.folder / f"{self.attempt}.step-{number}.json"

    def prepare_files(self) -> None:
        """For each launch. It forgets the exit code of an earlier one, and leaves no "not found" to cache."""
        self.results_folder.mkdir(parents=True, exist_ok=True)
        self.exit_file.write_bytes(b"")

    def exit_code(self) -> int | None:
        """What the job's script wrote as its last act. None if it has not got that far."""
        if not self.exit_file.exists():
            return None
        text = self.exit_file.read_text().strip()
        if not text.isdigit():
            return None
        return int(text)

    def has_pytests_verdict(self) -> bool:
        return self.exit_code() in (ExitCode.OK, ExitCode.TESTS_FAILED)

    def is_marked_cancelled(self) -> bool:
        return self.cancel_file.exists()

    def cancelled_status(self) -> JobStatus:
        return JobStatus(JobState.CANCELLED, self.cancel_file.read_text())

    def ledger(self) -> Ledger:
        """Of this attempt alone."""
        return ledger_of(self.results_folder)

    def finished_tests(self) -> int:
        follower = Follower(self.results_folder)
        follower.look()
        return len(follower.finished)
