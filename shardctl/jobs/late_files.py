"""Tells whether the files of a job that has ended may still be on their way.

A network file system shows what another machine wrote only once its caches have expired. Until then a file
is missing or short, just as if the job had been killed.
"""

import time
from functools import cache
from pathlib import Path

import psutil

from shardctl.errors import ShardctlError
from shardctl.jobs.backends.protocol import Exited
from shardctl.jobs.ending import ending_of
from shardctl.jobs.job import Job, JobState, JobStatus
from shardctl.results.load import EXIT_STATUS
from shardctl.results.result import Outcome
from shardctl.suite.exit_codes import ExitCode

#: How long after a job's end its files are waited for. By default, NFS caches for up to 60 s.
PATIENCE_SECONDS = 90.0
AWAITING_FILES = JobStatus(JobState.RUNNING, "ended; waiting for its files")
#: These show every write at once. Any other may be late.
_LOCAL_FILE_SYSTEMS = ("apfs", "btrfs", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs")


def files_may_be_late(job: Job) -> bool:
    if job.ended and time.time() - job.ended >= PATIENCE_SECONDS:
        return False
    return not (_is_on_a_local_disk(job.run_folder) or _has_all_files(job))


@cache
def _is_on_a_local_disk(folder: Path) -> bool:
    # Of two mounts in one place, the later hides the earlier.
    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    for place in (folder, *folder.parents):
        if place in kinds:
            return kinds[place] in _LOCAL_FILE_SYSTEMS
    return False


def _has_all_files(job: Job) -> bool:
    """Whether the exit code is there, and records that bear it out."""
    code = job.exit_code()
    if code is None or not _lists_all_records(job.results_folder):
        return False
    try:
        if code == ExitCode.OK:
            return ending_of(job, Exited()).state is JobState.PASSED
        if code == ExitCode.TESTS_FAILED:
            return _no_record_breaks_off(job)
    except ShardctlError:  # a part of a record that has not arrived can read as NUL bytes
        return False
    return True  # pytest crashed or never started, so nothing says how its records should end


def _lists_all_records(folder: Path) -> bool:
    """The exit status is written after them."""
    return folder.is_dir() and folder / EXIT_STATUS in folder.iterdir()


def _no_record_breaks_off(job: Job) -> bool:
    ledger = job.ledger()
    if ledger.cut_off or any(session.exit is None for session in ledger.sessions):
        return False
    return all(failure.result.outcome is not Outcome.DIED for failure in ledger.standing_failures)
