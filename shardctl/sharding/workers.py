"""What pytest's arguments say of the xdist workers that share a shard's tests."""

from collections.abc import Sequence

from shardctl.suite.pytest_args import values_of

DEFAULT_MODE = "load"


def dist_mode(args: Sequence[str]) -> str | None:
    """The value of `--dist`. None unless there may be several workers."""
    counts = values_of(args, "-n", "--numprocesses")
    if not counts or counts[-1] in ("0", "1"):
        return None
    return [DEFAULT_MODE, *values_of(args, "--dist")][-1]


def count_workers(args: Sequence[str]) -> int:
    """Those to plan for. It is 1 in any other mode, and for `-n auto`, which only the node can answer."""
    if dist_mode(args) != DEFAULT_MODE:
        return 1
    count = values_of(args, "-n", "--numprocesses")[-1]
    if not count.isdecimal():
        return 1
    limits = values_of(args, "--maxprocesses")
    if limits and limits[-1].isdecimal() and int(limits[-1]):
        return min(int(count), int(limits[-1]))
    return int(count)
