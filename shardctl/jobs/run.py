"""A run's folder, which is all that the runner, `status`, `cancel` and `verify` share.

run.json                        each shard's NAME as `config.file_names` writes it, and the run's settings
plan.json, or plan-STAGE.json   each pinned split
runner.lock                     held while a process runs the jobs
shards/NAME/state.json          a job
shards/NAME/ATTEMPT.*           an attempt's script, log and exit code
results/NAME/ATTEMPT/           an attempt's records
"""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from shardctl.config.project import Project
from shardctl.enums import StrEnum
from shardctl.errors import ShardctlError, nearest
from shardctl.files import read_own, shown, write_atomic
from shardctl.jobs.job import Job, ledger_of
from shardctl.locks import is_held, try_lock
from shardctl.results.ledger import Ledger

RUN_FILE = "run.json"
_FORMAT_KEY = "shardctl_run"
#: `has_runner` takes the lock for a moment, so a runner asks for it several times.
_LOCK_TRIES = 20
_LOCK_PAUSE_SECONDS = 0.01


class BackendName(StrEnum):
    LOCAL = "local"
    SLURM = "slurm"


class RunSettings(msgspec.Struct, frozen=True):
    """What a run remembers of its options. run.json holds them under the options' names."""

    backend: BackendName = msgspec.field(name="on")
    #: How many jobs may run at once on this machine, and the GPUs that they share.
    slots: int | None = msgspec.field(name="jobs")
    devices: Sequence[str] | None
    waives_file: str | None


def _runs_folder(project: Project) -> Path:
    return project.state_dir / "runs"


def _run_names(project: Project) -> list[str]:
    """Oldest first."""
    return sorted(path.name for path in _runs_folder(project).glob("*"))


def _latest_link(project: Project) -> Path:
    return project.state_dir / "latest"


def new_run_folder(project: Project) -> Path:
    """It does not exist yet. Such names sort by age."""
    return _runs_folder(project) / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


def is_run_folder(folder: Path) -> bool:
    return (folder / RUN_FILE).exists()


def mark_as_latest(project: Project, folder: Path) -> None:
    latest = _latest_link(project)
    link = latest.with_name(f"latest-{folder.name}")
    link.symlink_to(folder.relative_to(link.parent))
    link.replace(latest)


def forget_latest(project: Project) -> None:
    """If a new run cannot begin, the one before must not answer for it."""
    _latest_link(project).unlink(missing_ok=True)


class Run:
    """A run as its folder was when this was made."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        stored = read_own(self.folder / RUN_FILE, _FORMAT_KEY)
        try:
            self.settings = msgspec.convert(stored, RunSettings)
            names = msgspec.convert(stored.get("shards"), list[str])
        except msgspec.ValidationError:
            raise ShardctlError(f"{shown(self.folder / RUN_FILE)} is damaged.") from None
        #: In the order in which they start.
        self.jobs = [Job.load(self.folder, name) for name in names]

    @classmethod
    def create(cls, folder: Path, jobs: Sequence[Job], settings: RunSettings) -> "Run":
        for job in jobs:
            job.save()
        names = [job.folder_name for job in jobs]
        stored = {_FORMAT_KEY: 1, "shards": names, **msgspec.to_builtins(settings)}
        write_atomic(folder / RUN_FILE, json.dumps(stored))  # last, since it makes the folder a run
        return cls(folder)

    @classmethod
    def find(cls, project: Project, name: str | None) -> "Run":
        """By its name or folder; by default, the latest."""
        if not name:
            return cls._latest(project)
        for folder in (_runs_folder(project) / name, Path(name)):
            if is_run_folder(folder):
                return cls(folder)
        raise ShardctlError(f"there is no run '{name}'.{nearest(name, _run_names(project))}")

    @classmethod
    def _latest(cls, project: Project) -> "Run":
        if is_run_folder(_latest_link(project)):
            return cls(_latest_link(project))
        known = _run_names(project)
        if known:
            raise ShardctlError(f"the latest `run` ended before it began. The one before it was {known[-1]}.")
        raise ShardctlError("there is no run here yet.")

    @property
    def name(self) -> str:
        return self.folder.name

    def job(self, name: str) -> Job:
        """By its name or, where that is unique, its group."""
        found = [job for job in self.jobs if name in (job.name, str(job.group))]
        if len(found) != 1:
            hint = nearest(name, [job.name for job in self.jobs])
            raise ShardctlError(f"the run has no single shard '{name}'.{hint}")
        return found[0]

    def jobs_as_listed(self) -> list[Job]:
        """In the order in which people read them: by stage, and then by group."""
        return sorted(self.jobs, key=lambda job: (job.plan, job.group))

    def ledger(self) -> Ledger:
        """Of every attempt of every job."""
        return ledger_of(self.folder / "results")

    @property
    def has_junit_files(self) -> bool:
        return any((self.folder / "results").rglob("*.xml"))

    @property
    def _lock_file(self) -> Path:
        return self.folder / "runner.lock"

    def _try_lock(self, descriptor: int) -> bool:
        try:
            return try_lock(descriptor)
        except OSError as error:
            raise ShardctlError(
                f"cannot lock {shown(self._lock_file)}: {error.strerror}. "
                "Use a file system with locks; Lustre needs the mount option flock."
            ) from None

    @contextmanager
    def owned(self) -> Iterator[None]:
        """Held by the one process that runs the jobs. It lapses if that process is killed."""
        with open(self._lock_file, "a") as lock:
            for _ in range(_LOCK_TRIES):
                if self._try_lock(lock.fileno()):
                    yield
                    return
                time.sleep(_LOCK_PAUSE_SECONDS)
        raise ShardctlError(
            f"{shown(self.folder)} is still running. See `shardctl status` and `shardctl cancel`."
        )

    def has_runner(self) -> bool:
        return is_held(self._lock_file)
