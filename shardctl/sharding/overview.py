"""Judges a split as a whole: how good it is, how many shards a deadline takes, which time-outs fit."""

import math
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.ids import MAX_SPLITS
from shardctl.sharding.algorithms import SETUP_AWARE
from shardctl.sharding.split import Split, Splitter
from shardctl.timespans import show_span

START_UP_MINUTES = 1
HOW_TO_RECORD = (
    "Record some with `shardctl run --splits N`, then `shardctl durations update .shardctl/latest`."
)


class ShardSize(NamedTuple):
    name: str
    tests: int
    estimate: float


class Overview(NamedTuple):
    algorithm: str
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


def _times_alone(splitter: Splitter, split: Split) -> tuple[list[float], float]:
    """Each test's time in a shard of its own, and the whole suite's, on the footing of the estimates."""
    if splitter.models_setups(split.spec.algorithm):
        costs = splitter.costs()
        return [costs.alone(index) for index in range(len(costs.tests))], costs.total()
    idle = splitter.idle()
    times = [0.0 if index in idle else seconds for index, seconds in enumerate(split.seconds)]
    return times, sum(times)


def fewest_shards(splitter: Splitter, target: float) -> Split:
    split = splitter.split(1)
    if len(split.guessed) == len(split.suite.tests):
        raise ShardctlError(f"a target time needs durations. {HOW_TO_RECORD}")
    alone, total = _times_alone(splitter, split)
    longest = max(range(len(alone)), key=alone.__getitem__)
    if alone[longest] > target:
        raise ShardctlError(
            f"no number of shards fits {show_span(target)}: "
            f"{split.suite.tests[longest].id} alone takes {show_span(alone[longest])}."
        )
    # More shards are not always faster, so count up from the least possible. Far beyond it, stride.
    least = splits = max(1, math.ceil(total / target - 1e-9))
    while splits <= min(len(alone), MAX_SPLITS):
        split = splitter.split(splits)
        if max(split.estimates) <= target * (1 + 1e-9):
            return split
        splits += 1 + (splits - least) // 32
    raise ShardctlError(f"no number of shards fits {show_span(target)} with {split.spec.algorithm}.")


def _with_setup_aware(splitter: Splitter, split: Split) -> float | None:
    if split.spec.algorithm == SETUP_AWARE or not (splitter.models_setups() or splitter.idle()):
        return None
    now = max(splitter.costs().time(split.running(group)) for group in range(1, len(split.groups) + 1))
    better = max(splitter.split(len(split.groups), SETUP_AWARE).estimates)
    return better if now - better >= max(0.05 * now, 0.5) else None


def overview(splitter: Splitter, split: Split, margin: float) -> Overview:
    alone, total = _times_alone(splitter, split)
    longest = max(range(len(alone)), key=alone.__getitem__)
    test, splits, slowest = split.suite.tests[longest].id, len(split.groups), max(split.estimates)
    shards = [
        ShardSize(split.spec.shard_name(group), len(tests), estimate)
        for group, (tests, estimate) in enumerate(zip(split.ids, split.estimates, strict=True), 1)
    ]
    test_timeout = max(1, math.ceil(alone[longest] * margin / 60))
    return Overview(
        algorithm=str(split.spec.algorithm),
        splits=splits,
        digest=split.digest,
        shards=shards,
        slowest=slowest,
        lower_bound=max(total / splits, alone[longest]),
        limited_by=test if alone[longest] >= total / splits else None,
        longest_test=test,
        longest_seconds=alone[longest],
        guessed_tests=len(split.guessed),
        guessed_share=sum(split.seconds[index] for index in split.guessed) / (sum(split.seconds) or 1),
        margin=margin,
        test_timeout_minutes=test_timeout,
        job_timeout_minutes=max(test_timeout, math.ceil(slowest * margin / 60)) + START_UP_MINUTES,
        with_setup_aware=_with_setup_aware(splitter, split),
    )
