"""Gives a shard a temporary folder of its own."""

import os
import sys
import tempfile
from pathlib import Path

import pytest

from shardctl.config.file_names import escaped
from shardctl.digests import digest
from shardctl.plugin.internals import PytestOptions

#: The name is short, since the path of a Unix socket holds only about 100 bytes.
_NAME_DIGITS = 8


def use_own_temp_folder(shard: str) -> None:
    """It is the same in each run, so the shard's ranks share it, and caches in it last."""
    user = 0
    if sys.platform != "win32":  # where each user has a temporary folder anyway
        user = os.getuid()
    folder = Path(tempfile.gettempdir(), "shard-" + digest([str(user), shard])[:_NAME_DIGITS])
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != user:
        raise pytest.UsageError(
            f"shardctl: {folder} belongs to another user. Remove it, or set TMPDIR in pytest.env."
        )
    # pytest gives each process a folder for `tmp_path` anyway, and users' settings may name its place.
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", tempfile.gettempdir())
    os.environ["TMPDIR"] = str(folder)
    tempfile.tempdir = None  # Python then reads TMPDIR again


def use_own_basetemp(config: pytest.Config, shard: str) -> None:
    """pytest empties the folder of --basetemp when it starts, even while another shard uses it."""
    options = PytestOptions(config)
    if options.basetemp:
        shared = config.invocation_params.dir / options.basetemp
        shared.mkdir(parents=True, exist_ok=True)
        options.use_basetemp(shared / escaped(shard))
