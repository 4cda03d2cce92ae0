"""Judges a split as a whole: how good it is, how many shards a deadline takes, which time-outs fit."""

import math
from typing import NamedTuple

from shardctl.config.shards import MAX_SPLITS, Algorithm
from shardctl.errors import ShardctlError
from shardctl.results.machine_time import Hardware, total_hours
from shardctl.sharding.split import Split
from shardctl.sharding.splitter import Splitter
from shardctl.sharding.workload import Workload
from shardctl.timespans import show_span

START_UP_MINUTES = 1
#: Sums of floats are not exact, and a shard that just fits must count as fitting.
_ROUNDING = 1e-9
#: setup_aware is recommended if it saves this share of the slowest shard, and this many seconds.
_WORTHWHILE_SHARE, _WORTHWHILE_SECONDS = 0.05, 0.5
HOW_TO_RECORD = (
    "Record some with `shardctl run --splits N`, then `shardctl durations update .shardctl/latest`."
)


class ShardSize(NamedTuple):
    name: str
    tests: int
    estimate: float
    #: Both are None if no duration is known, and `gpu_hours` also if no stage states its `gpus`.
    machine_hours: float | None
    gpu_hours: float | None


class Overview(NamedTuple):
    algorithm: Algorithm
    splits: int
    digest: str
    shards: list[ShardSize]
    slowest: float
    #: No split into this many shards can be faster. `limited_by` is the test, if one alone takes that long.
    lower_bound: float
    limited_by: str | None
    longest_test: str
    longest_seconds: float
    guessed_tests: int
    guessed_share: float
    margin: float
    test_timeout_minutes: int
    job_timeout_minutes: int
    #: The slowest shard under setup_aware, where that is clearly faster.
    with_setup_aware: float | None
    #: Of all shards together.
    machine_hours: float | None
    gpu_hours: float | None


class _Bounds(NamedTuple):
    """What no split can beat: the whole suite's time in one shard, and that of its longest test alone."""

    total: float
    longest_test: str
    longest_seconds: float


def _bounds(workload: Workload, algorithm: Algorithm) -> _Bounds:
    """On the same footing as the estimates."""
    tests = workload.suite.tests
    if workload.counts_setups(algorithm):
        alone = [workload.costs.alone(index) for index in range(len(tests))]
        total = workload.costs.total()
    else:
        alone = [0.0 if index in workload.idle else time for index, time in enumerate(workload.seconds)]
        total = sum(alone)
    longest = max(alone)
    return _Bounds(total / workload.workers, tests[alone.index(longest)].id, longest)


def fewest_shards(splitter: Splitter, target: float) -> Split:
    """The split with the fewest shards that each take at most `target` seconds."""
    workload, algorithm = splitter.workload, splitter.options.split_options.algorithm
    if len(workload.guessed) == len(workload.suite.tests):
        raise ShardctlError(f"a target time needs durations. {HOW_TO_RECORD}")
    bounds = _bounds(workload, algorithm)
    if bounds.longest_seconds > target:
        raise ShardctlError(
            f"no number of shards fits {show_span(target)}: "
            f"{bounds.longest_test} alone takes {show_span(bounds.longest_seconds)}."
        )
    # More shards are not always faster, so count up from the least possible. Far beyond it, stride.
    least = splits = max(1, math.ceil(bounds.total / target - _ROUNDING))
    while splits <= min(len(workload.suite.tests), MAX_SPLITS):
        split = splitter.split(splits)
        if max(split.estimates) <= target * (1 + _ROUNDING):
            return split
        splits += 1 + (splits - least) // 32
    raise ShardctlError(f"no number of shards fits {show_span(target)} with {algorithm}.")


def _with_setup_aware(splitter: Splitter, split: Split) -> float | None:
    workload = splitter.workload
    could_gain = workload.durations.knows_setups or workload.idle
    if split.algorithm is Algorithm.SETUP_AWARE or not could_gain:
        return None
    now = max(map(workload.estimate_with_setups, split.members))
    better = max(splitter.split(split.splits, Algorithm.SETUP_AWARE).estimates)
    if now - better < max(_WORTHWHILE_SHARE * now, _WORTHWHILE_SECONDS):
        return None
    return better


def shard_sizes(split: Split) -> list[ShardSize]:
    destination = split.options.destination
    hardware = Hardware.of(destination.declared_stage)
    sizes = []
    for group, estimate in zip(split.group_numbers, split.estimates, strict=True):
        seconds = estimate if split.is_timed else None
        sizes.append(
            ShardSize(
                name=destination.shard_name(group),
                tests=len(split.running(group)),
                estimate=estimate,
                machine_hours=hardware.machine_hours(seconds),
                gpu_hours=hardware.gpu_hours(seconds),
            )
        )
    return sizes


def overview(splitter: Splitter, split: Split, margin: float) -> Overview:
    """`margin` is the factor between an estimate and the time-out that is advised for it."""
    bounds = _bounds(splitter.workload, split.algorithm)
    even_share = bounds.total / split.splits
    slowest = max(split.estimates)
    shards = shard_sizes(split)
    guessed_seconds = sum(split.seconds[index] for index in split.guessed)
    test_timeout = max(1, math.ceil(bounds.longest_seconds * margin / 60))
    return Overview(
        algorithm=split.algorithm,
        splits=split.splits,
        digest=split.digest,
        shards=shards,
        slowest=slowest,
        lower_bound=max(even_share, bounds.longest_seconds),
        limited_by=bounds.longest_test if bounds.longest_seconds >= even_share else None,
        longest_test=bounds.longest_test,
        longest_seconds=bounds.longest_seconds,
        guessed_tests=len(split.guessed),
        guessed_share=guessed_seconds / (sum(split.seconds) or 1),
        margin=margin,
        test_timeout_minutes=test_timeout,
        job_timeout_minutes=max(test_timeout, math.ceil(slowest * margin / 60)) + START_UP_MINUTES,
        with_setup_aware=_with_setup_aware(splitter, split),
        machine_hours=total_hours(shard.machine_hours for shard in shards),
        gpu_hours=total_hours(shard.gpu_hours for shard in shards),
    )
