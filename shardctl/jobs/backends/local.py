"""Runs jobs as processes on this machine."""

import os
import subprocess
import sysconfig
import time
from collections.abc import Sequence

from shardctl.errors import ShardctlError, count
from shardctl.jobs.backends import processes
from shardctl.jobs.backends.devices import NO_DEVICES, HeldDevices, take_devices
from shardctl.jobs.backends.protocol import Exited, News
from shardctl.jobs.job import Job, JobState, JobStatus


class Local:
    """A job starts once there is a free slot and, if devices are shared out, enough of them are free."""

    def __init__(self, slots: int | None, devices: Sequence[str] | None) -> None:
        """By default there is a slot for each CPU or for each device, whichever are more."""
        self._slots = slots or max(os.cpu_count() or 1, len(devices or ()))
        self._devices = devices
        #: By job name: the shells that this process started, one to a slot, and the devices held for them.
        self._shells: dict[str, subprocess.Popen[bytes]] = {}
        self._held: dict[str, HeldDevices] = {}

    def check(self, job: Job) -> None:
        if job.nodes > 1:
            raise ShardctlError(
                f"{job.name} needs {job.nodes} nodes, and this is one. Run it with --on slurm."
            )
        if self._devices is not None and job.devices_needed > len(self._devices):
            needs = count(job.devices_needed, "GPU")
            raise ShardctlError(
                f"{job.name} needs {needs}, and --devices gives {len(self._devices)}: it can never fit."
            )

    def header(self, job: Job) -> list[str]:
        return []

    def obstacle(self, job: Job) -> str | None:
        if len(self._shells) >= self._slots:
            return f"--jobs is {self._slots}"
        if self._devices is not None:
            held = take_devices(self._devices, job.devices_needed)
            if held is None:
                return f"needs {count(job.devices_needed, 'free GPU')}"
            self._held[job.name] = held
        return None

    def launch(self, job: Job) -> bool:
        held = self._held.get(job.name, NO_DEVICES)
        with open(job.log_file, "ab") as log:
            shell = subprocess.Popen(
                ["bash", str(job.script_file)],
                env=self._environment(job, held),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                pass_fds=held.descriptors,  # so its GPUs stay taken even if the runner is killed
            )
        self._shells[job.name] = shell
        job.handle = processes.handle_of(shell.pid)
        job.started = time.time()
        job.status = JobStatus(JobState.RUNNING)
        if held.names:
            job.reason = f"on GPU {', '.join(held.names)}"
        return True

    def _environment(self, job: Job, held: HeldDevices) -> dict[str, str]:
        env = dict(os.environ)
        if self._devices is not None:
            env["CUDA_VISIBLE_DEVICES"] = ",".join(held.names)
        # The pytest that collected comes first, even if its environment is not activated.
        env["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), env.get("PATH", os.defpath)])
        env[processes.marker_of(job)] = "1"
        return env

    def poll(self, jobs: Sequence[Job]) -> dict[str, News]:
        news: dict[str, News] = {}
        for job in jobs:
            if self._is_running(job):
                news[job.name] = JobStatus(JobState.RUNNING, job.reason)
            else:
                news[job.name] = Exited()
        return news

    def _is_running(self, job: Job) -> bool:
        if job.name in self._shells:
            return self._shells[job.name].poll() is None
        return processes.is_running(job)

    def stop(self, jobs: Sequence[Job]) -> None:
        processes.end_processes(jobs)
        for job in jobs:
            if shell := self._shells.pop(job.name, None):
                shell.wait()
            self._held.pop(job.name, NO_DEVICES).release()

    def clean_up(self, job: Job) -> None:
        self.stop([job])  # a server that a test left behind would hold on to the GPU

    def enforces(self, timeout: float) -> bool:
        return False

    def positions(self, jobs: Sequence[Job]) -> dict[str, int]:
        waiting = [job.name for job in jobs if job.state is JobState.WAITING]
        return {name: position for position, name in enumerate(waiting, 1)}
