"""Hands out this machine's GPUs, so that no two shards share one, whoever runs them.

To hold a GPU is to hold a lock on a folder of its name. The kernel frees the lock when the last process that
has its descriptor ends, so no crash leaves a GPU taken.
"""

import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from shardctl.locks import try_lock

#: Not the temporary directory, which differs between users and between CI jobs.
DEFAULT_LOCK_FOLDER = "/tmp/shardctl-devices"


@dataclass(frozen=True)
class HeldDevices:
    #: The descriptor of each device's lock.
    locks: Mapping[str, int]

    @property
    def names(self) -> list[str]:
        return list(self.locks)

    @property
    def descriptors(self) -> list[int]:
        return list(self.locks.values())

    def release(self) -> None:
        for descriptor in self.descriptors:
            os.close(descriptor)


NO_DEVICES = HeldDevices({})


def take_devices(devices: Sequence[str], wanted: int) -> HeldDevices | None:
    """That many of the devices. If too few are free, it holds none."""
    locks: dict[str, int] = {}
    for device in devices:
        if len(locks) == wanted:
            break
        descriptor = _lock(device)
        if descriptor is not None:
            locks[device] = descriptor
    held = HeldDevices(locks)
    if len(locks) < wanted:
        held.release()
        return None
    return held


def _lock(device: str) -> int | None:
    """The descriptor that holds the device, or None if it is taken."""
    path = _lock_folder() / f"gpu-{quote(device, safe='')}"
    with suppress(FileExistsError):  # a folder: any user can open one, and nobody writes into it
        path.mkdir()
        path.chmod(0o755)
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    if try_lock(descriptor):
        return descriptor
    os.close(descriptor)
    return None


def _lock_folder() -> Path:
    folder = Path(os.environ.get("SHARDCTL_DEVICE_LOCKS") or DEFAULT_LOCK_FOLDER)
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        folder.chmod(stat.S_ISVTX | 0o777)  # as /tmp: every user may add to it, and remove only their own
    return folder
