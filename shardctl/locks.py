"""File locks that show that a process is alive. The kernel frees them when it ends, however it ends."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl


def try_lock(descriptor: int, shared: bool = False) -> bool:
    """Take a lock without waiting; False if another process has it. Child processes inherit it.

    On NFS, the file must be open for reading if the lock is shared, and for writing if it is not.
    """
    if sys.platform != "win32":
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def create_held(path: Path) -> BinaryIO:
    """A new, unbuffered file that is locked until it is closed, or this very process ends."""
    file = open(path, "xb", buffering=0)  # noqa: SIM115
    if sys.platform != "win32":
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(file, fcntl.LOCK_EX)
        os.register_at_fork(after_in_child=file.close)
    return file


def is_held(path: Path) -> bool:
    try:
        with open(path, "rb") as file:
            return not try_lock(file.fileno(), shared=True)
    except OSError:
        return False
