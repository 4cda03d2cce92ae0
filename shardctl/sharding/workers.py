"""How many processes share a shard's tests."""

from collections.abc import Sequence

from shardctl.suite.pytest_args import values_of


def count_workers(args: Sequence[str]) -> int:
    """xdist's, under its default `--dist load`. It is 1 for `-n auto`, which only the node can answer."""
    counts = values_of(args, "-n", "--numprocesses")
    modes = ["load", *values_of(args, "--dist")]
    if not counts or not counts[-1].isdecimal() or modes[-1] != "load":
        return 1
    limits = [int(limit) for limit in values_of(args, "--maxprocesses")[-1:] if limit.isdecimal()]
    return max(1, min([int(counts[-1]), *filter(None, limits)]))
