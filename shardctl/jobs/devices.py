"""Hands out this machine's GPUs, so that no two shards share one, whoever runs them."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from shardctl.locks import try_lock


def _lock_folder() -> Path:
    # Not the temporary directory, which differs between users and between CI jobs.
    folder = Path(os.environ.get("SHARDCTL_DEVICE_LOCKS") or "/tmp/shardctl-devices")
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        folder.chmod(0o1777)
    return folder


def take(devices: Sequence[str], wanted: int) -> dict[str, int] | None:
    """That many free devices, each with the descriptor that holds it; or None, with nothing held."""
    held: dict[str, int] = {}
    for device in devices:
        if len(held) == wanted:
            break
        path = _lock_folder() / f"gpu-{quote(device, safe='')}"
        with suppress(FileExistsError):  # a folder: any user can open one, and nobody writes into it
            path.mkdir()
            path.chmod(0o755)
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        if try_lock(descriptor):
            held[device] = descriptor
        else:
            os.close(descriptor)
    if len(held) == wanted:
        return held
    release(held)
    return None


def release(held: dict[str, int]) -> None:
    for descriptor in held.values():
        os.close(descriptor)
