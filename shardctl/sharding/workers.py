"""What pytest's arguments say of the xdist workers that share a shard's tests.

This follows `pytest_cmdline_main` and `parse_tx_spec_config` in xdist.
"""

from collections.abc import Sequence

from shardctl.suite.pytest_args import Argument, parse, values_of

DEFAULT_MODE = "load"
_NO_MODE = "no"


def dist_mode(args: Sequence[str]) -> str | None:
    """The mode in which xdist hands out the tests. None unless there may be several workers."""
    if _workers(args) in (0, 1):
        return None
    if Argument("-d") in parse(args):
        return DEFAULT_MODE
    mode = [_NO_MODE, *values_of(args, "--dist")][-1]
    if mode != _NO_MODE:
        return mode
    if _processes(args):  # -n implies a mode, and --tx does not
        return DEFAULT_MODE
    return None


def count_workers(args: Sequence[str]) -> int:
    """Those to plan for. It is 1 in any other mode, and for `-n auto`, which only the node can answer."""
    if dist_mode(args) != DEFAULT_MODE:
        return 1
    return _workers(args) or 1


def _processes(args: Sequence[str]) -> str:
    return ["", *values_of(args, "-n", "--numprocesses")][-1]


def _workers(args: Sequence[str]) -> int | None:
    """None if only the node knows. `-n` replaces whatever `--tx` says."""
    processes = _processes(args)
    if not processes:
        return sum(map(_workers_of_spec, values_of(args, "--tx")))
    if not processes.isdecimal():
        return None
    limit = ["", *values_of(args, "--maxprocesses")][-1]
    if limit.isdecimal() and int(limit):
        return min(int(processes), int(limit))
    return int(processes)


def _workers_of_spec(spec: str) -> int:
    """`3*popen` stands for three."""
    factor, star, _ = spec.partition("*")
    if star and factor.strip().isdecimal():
        return int(factor)
    return 1
