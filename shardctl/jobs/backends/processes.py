"""Finds and ends the processes of jobs on this machine, whichever process launched them.

A job's *shell* is the bash that runs its script. The job's handle names it, by its process id and the time
of its birth, since ids are used again. Everything that the shell starts inherits a *marker* variable, by
which it is found even after it has detached itself.
"""

import os
import signal
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

import psutil

from shardctl.jobs.job import Job

#: How long pytest gets for its teardowns, and then how long any process gets to obey a signal.
TEARDOWN_SECONDS = 10
EXIT_SECONDS = 2
#: The time of a birth is worked out from that of the boot, on which two readings may disagree a little.
_BIRTH_TOLERANCE_SECONDS = 2
_CHECK_SECONDS = 0.01


def marker_of(job: Job) -> str:
    """The variable's name. A run inside a test inherits it, and adds its own."""
    return f"SHARDCTL_JOB_{job.token}"


def handle_of(pid: int) -> str:
    return f"{pid}@{psutil.Process(pid).create_time()}"


def is_running(job: Job) -> bool:
    if job.handle:
        return _shell_of(job) is not None
    return bool(_processes_of([job]))  # its runner died before it could save the handle


def end_processes(jobs: Sequence[Job]) -> None:
    """An interrupt lets pytest run its teardowns. What then remains is terminated, and at last killed."""
    processes = _processes_of(jobs)
    _interrupt_shells(jobs)
    # Each round looks again, to find what was started in the meantime. So there is a second kill.
    for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        if not processes:
            return
        processes = {process for process in processes | _processes_of(jobs) if _is_alive(process)}
        for process in processes:
            with suppress(psutil.Error):
                process.send_signal(number)
        _wait_for_exit(processes, EXIT_SECONDS)


def _interrupt_shells(jobs: Sequence[Job]) -> None:
    """Each with its process group, as Ctrl-C would."""
    shells = set()
    for job in jobs:
        if shell := _shell_of(job):
            shells.add(shell)
    for shell in shells:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGINT)
    _wait_for_exit(shells, TEARDOWN_SECONDS)


def _shell_of(job: Job) -> psutil.Process | None:
    """None if it has ended, even if its process id has gone to another."""
    pid, _, born = job.handle.partition("@")
    with suppress(psutil.Error, ValueError):
        process = psutil.Process(int(pid))
        is_the_same = abs(process.create_time() - float(born)) < _BIRTH_TOLERANCE_SECONDS
        if is_the_same and _is_alive(process):
            return process
    return None


def _processes_of(jobs: Sequence[Job]) -> set[psutil.Process]:
    """Those with a job's marker, and their descendants, which may have cleared their environment."""
    markers = {marker_of(job) for job in jobs}
    marked = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if not markers.isdisjoint(process.environ()):
                marked.add(process)
    found = set(marked)
    for process in marked:
        with suppress(psutil.Error):
            found.update(process.children(recursive=True))
    found.discard(psutil.Process())  # a test may itself call `shardctl cancel`
    return found


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _wait_for_exit(processes: Collection[psutil.Process], seconds: float) -> None:
    """`psutil.wait_procs` would reap the shells, which is for their `Popen` to do."""
    deadline = time.monotonic() + seconds
    while any(_is_alive(process) for process in processes) and time.monotonic() < deadline:
        time.sleep(_CHECK_SECONDS)
