"""A run's folder: its plans, and each shard's state, scripts, logs and results."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from shardctl.config.project import Project
from shardctl.digests import digest
from shardctl.errors import ShardctlError, nearest
from shardctl.files import read_own, shown, write_atomic
from shardctl.locks import try_lock
from shardctl.results.ledger import Ledger
from shardctl.results.load import read_records
from shardctl.results.result import Outcome

WAITING, RUNNING = "waiting", "running"
PASSED, FAILED, TIMED_OUT, CANCELLED, LOST = "passed", "failed", "timed out", "cancelled", "lost"


@dataclass
class Job:
    """One shard of a run. Everything from `attempt` on changes as it runs."""

    folder: Path
    name: str
    plan: str
    group: int
    gpus: int | None
    nodes: int
    timeout: float | None
    platforms: Sequence[str]
    attempt: int = 0
    tests: int = 0
    state: str = WAITING
    reason: str = ""
    #: Whether this attempt was handed to the backend, and what it is called there.
    launched: bool = False
    handle: str = ""
    started: float | None = None
    ended: float | None = None
    commands: Sequence[str] = field(default=(), repr=False)

    @property
    def is_over(self) -> bool:
        return self.state not in (WAITING, RUNNING)

    @property
    def token(self) -> str:
        """Tells this attempt's processes and Slurm jobs from all others."""
        return digest([f"{self.folder} {self.attempt}"])

    def file(self, kind: str) -> Path:
        """This attempt's `sh`, `log`, `exit` or `cancel` file."""
        return self.folder / f"{self.attempt}.{kind}"

    @property
    def results(self) -> Path:
        return self.folder.parents[1] / "results" / self.name / str(self.attempt)

    def exit_code(self) -> int | None:
        """What the job's script wrote as its last act."""
        text = self.file("exit").read_text() if self.file("exit").exists() else ""
        return int(text) if text.strip().isdigit() else None

    def ledger(self) -> Ledger:
        """Of this attempt alone."""
        return read_records(sorted(self.results.glob("*.jsonl")))

    def finished_tests(self) -> int:
        results = (result for session in self.ledger().sessions for result in session.results)
        return len({result.id for result in results if result.outcome is not Outcome.DIED})

    def save(self) -> None:
        stored = {key: value for key, value in asdict(self).items() if key not in ("folder", "commands")}
        write_atomic(self.folder / "state.json", json.dumps({"shardctl_job": 1, **stored}))


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.settings: dict[str, Any] = read_own(self.folder / "run.json", "shardctl_run")
        self.jobs = []
        for name in self.settings["shards"]:
            stored = read_own(self.folder / "shards" / name / "state.json", "shardctl_job")
            del stored["shardctl_job"]
            try:
                self.jobs.append(Job(self.folder / "shards" / name, **stored))
            except TypeError:
                raise ShardctlError(f"the state of {name} in {shown(self.folder)} is damaged.") from None

    @staticmethod
    def new_folder(project: Project) -> Path:
        return project.state_dir / "runs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"

    @classmethod
    def find(cls, project: Project, name: str | None) -> "Run":
        """By its name or folder; by default, the latest."""
        state = project.state_dir
        for folder in (state / "runs" / name, Path(name)) if name else [state / "latest"]:
            if (folder / "run.json").exists():
                return cls(folder)
        known = sorted(path.name for path in state.glob("runs/*"))
        if name:
            raise ShardctlError(f"there is no run '{name}'.{nearest(name, known)}")
        if known:
            raise ShardctlError(f"the latest `run` ended before it began. The one before it was {known[-1]}.")
        raise ShardctlError("there is no run here yet.")

    @staticmethod
    def forget_latest(project: Project) -> None:
        """If a new run cannot begin, the one before must not answer for it."""
        (project.state_dir / "latest").unlink(missing_ok=True)

    def job(self, name: str) -> Job:
        """By its name or, where that is unique, its group."""
        found = [job for job in self.jobs if name in (job.name, str(job.group))]
        if len(found) != 1:
            raise ShardctlError(
                f"the run has no single shard '{name}'.{nearest(name, self.settings['shards'])}"
            )
        return found[0]

    @contextmanager
    def owned(self) -> Iterator[None]:
        """Held by the one process that runs the jobs. It lapses if that process is killed."""
        with open(self.folder / "runner.lock", "a") as lock:
            for _ in range(20):  # `status` takes the lock for a moment
                if try_lock(lock.fileno()):
                    yield
                    return
                time.sleep(0.01)
        raise ShardctlError(
            f"{shown(self.folder)} is still running. See `shardctl status` and `shardctl cancel`."
        )

    def has_runner(self) -> bool:
        with open(self.folder / "runner.lock", "a") as lock:
            return not try_lock(lock.fileno(), shared=True)
