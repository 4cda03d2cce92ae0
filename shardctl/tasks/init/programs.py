"""Finds programs for git to run, which it may do without this Python's environment on PATH."""

import shlex
import shutil
import sysconfig


def find_program(name: str) -> str | None:
    """The one that is installed beside this Python or, failing that, on PATH."""
    return shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)


def shardctl_on_this_machine() -> str:
    """The word that starts shardctl in a shell."""
    return shlex.quote(find_program("shardctl") or "shardctl")
