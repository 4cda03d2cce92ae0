"""Runs jobs as processes on this machine."""

import os
import signal
import subprocess
import sysconfig
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from shardctl.errors import ShardctlError, count
from shardctl.jobs import devices
from shardctl.jobs.backend import ENDED, Seen
from shardctl.jobs.run import RUNNING, WAITING, Job

TEARDOWN_SECONDS = 10
EXIT_SECONDS = 2


def _variable(job: Job) -> str:
    """Marks a job's processes, even those that detach from it. Nested runs inherit it and add their own."""
    return f"SHARDCTL_JOB_{job.token}"


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _processes(jobs: Sequence[Job]) -> set[psutil.Process]:
    variables, found = set(map(_variable, jobs)), set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if not variables.isdisjoint(process.environ()):
                found.add(process)
    for process in list(found):
        with suppress(psutil.Error):
            found.update(process.children(recursive=True))
    return found - {psutil.Process()}


def _shell(job: Job) -> psutil.Process | None:
    """The job's script, unless it has ended and its process id now belongs to another."""
    pid, _, born = job.handle.partition("@")
    with suppress(psutil.Error, ValueError):
        process = psutil.Process(int(pid))
        if abs(process.create_time() - float(born)) < 2 and _is_alive(process):
            return process
    return None


def _signal(processes: set[psutil.Process], number: int, seconds: float) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
    _wait(processes, seconds)


def _wait(processes: set[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


class Local:
    def __init__(self, slots: int, gpus: Sequence[str] | None) -> None:
        self._slots, self._gpus = slots, gpus
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._held: dict[str, dict[str, int]] = {}

    def _needs(self, job: Job) -> int:
        return 1 if job.gpus is None else job.gpus

    def check(self, job: Job) -> None:
        if job.nodes > 1:
            raise ShardctlError(
                f"{job.name} needs {job.nodes} nodes, and this is one. Run it with --on slurm."
            )
        if self._gpus is not None and self._needs(job) > len(self._gpus):
            needs = count(self._needs(job), "GPU")
            raise ShardctlError(
                f"{job.name} needs {needs}, and --devices gives {len(self._gpus)}: it can never fit."
            )

    def header(self, job: Job) -> list[str]:
        return []

    def obstacle(self, job: Job) -> str | None:
        if len(self._children) >= self._slots:
            return f"--jobs is {self._slots}"
        if self._gpus is not None:
            held = devices.take(self._gpus, self._needs(job))
            if held is None:
                return f"needs {count(self._needs(job), 'free GPU')}"
            self._held[job.name] = held
        return None

    def launch(self, job: Job) -> bool:
        # The pytest that collected comes first, even if its environment is not activated.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
        held = self._held.get(job.name, {})
        visible = {} if self._gpus is None else {"CUDA_VISIBLE_DEVICES": ",".join(held)}
        with open(job.file("log"), "ab") as log:
            child = self._children[job.name] = subprocess.Popen(
                ["bash", str(job.file("sh"))],
                env={**os.environ, **visible, "PATH": path, _variable(job): "1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                pass_fds=list(held.values()),  # so its GPUs stay taken even if the runner is killed
            )
        job.handle = f"{child.pid}@{psutil.Process(child.pid).create_time()}"
        job.state, job.reason, job.started = RUNNING, f"on GPU {', '.join(held)}" if held else "", time.time()
        return True

    def poll(self, jobs: Sequence[Job]) -> dict[str, Seen]:
        def has_ended(job: Job) -> bool:
            if job.name in self._children:
                return self._children[job.name].poll() is not None
            return not (_shell(job) if job.handle else _processes([job]))

        ended = [job for job in jobs if has_ended(job)]
        return {job.name: Seen(ENDED) if job in ended else Seen(RUNNING, job.reason) for job in jobs}

    def stop(self, jobs: Sequence[Job]) -> None:
        """An interrupt lets pytest run its teardowns. What then remains is terminated, and at last killed."""
        processes = _processes(jobs)
        shells = {shell for shell in map(_shell, jobs) if shell}
        for shell in shells:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGINT)
        _wait(shells, TEARDOWN_SECONDS)
        # Looking again finds what was started in the meantime.
        for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
            if processes := set(filter(_is_alive, processes | (_processes(jobs) if processes else set()))):
                _signal(processes, number, EXIT_SECONDS)
        for job in jobs:
            if child := self._children.pop(job.name, None):
                child.wait()
            devices.release(self._held.pop(job.name, {}))

    def clean_up(self, job: Job) -> None:
        self.stop([job])  # a server that a test left behind would hold on to the GPU

    def enforces(self, timeout: float) -> bool:
        return False

    def positions(self, jobs: Sequence[Job]) -> dict[str, int]:
        return {job.name: at for at, job in enumerate((job for job in jobs if job.state == WAITING), 1)}
