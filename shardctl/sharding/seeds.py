"""Gives a plugin that shuffles tests one seed for the prediction and for every shard.

A split that is made once, for all of its shards, draws a new seed. Any other takes its seed from the source:
jobs that each ask for their own group must arrive at one split, or some tests would run in none of them.
"""

import os
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError
from shardctl.sharding.inputs import Inputs
from shardctl.sharding.notebooks import has_cells
from shardctl.sharding.options import settle
from shardctl.sharding.split import Split
from shardctl.suite.invocation import Invocation
from shardctl.suite.loading import Plugin, is_active
from shardctl.suite.pytest_args import RANDOM_ORDER_SEED, RANDOMLY_SEED, parse, take_options

_RANDOMLY = Plugin("randomly", "pytest_randomly")
#: pytest-random-order does nothing without one of these.
_RANDOM_ORDER_SWITCHES = {"--random-order", "--random-order-bucket"}


class Seeded(NamedTuple):
    inputs: Inputs
    notes: Sequence[str] = ()


def with_seed(inputs: Inputs, may_draw: bool) -> Seeded:
    """Without `may_draw`, the seed comes from the source even if the inputs name no group."""
    if _has_settled_order(inputs):
        return Seeded(inputs)
    options = _unset_seed_options(inputs.pytest)
    if not options:
        return Seeded(inputs)
    if inputs.existing:
        raise ShardctlError(
            "a plugin shuffles the tests anew each time that this command runs, so nobody can name its "
            f"shard. Give every shard's command the same {options[0]}."
        )
    seed = _seed(inputs, may_draw)
    seed_args = [f"{option}={seed}" for option in options]
    note = f"every shard gets {' '.join(seed_args)}. Pass that after -- to repeat this split."
    if inputs.test_list and inputs.pytest.list_option and RANDOMLY_SEED in options:
        seed_args.append("--randomly-dont-reorganize")  # it would undo the order that the conftest sets
    return Seeded(inputs._replace(pytest=inputs.pytest.with_args(seed_args)), [note])


def depends_on_seed(inputs: Inputs, split: Split) -> bool:
    """Whether the next split of these inputs, which gets another seed, may move tests between shards."""
    if split.splits == 1 or _has_settled_order(inputs):
        return False
    options = _unset_seed_options(inputs.pytest)
    if not options:
        return False
    if split.algorithm is Algorithm.SETUP_AWARE:
        return True
    # pytest-random-order shuffles what a conftest has put in order.
    list_is_last = not (inputs.pytest.list_option and RANDOM_ORDER_SEED in options)
    if list_is_last and _has_a_line_for_each_test(split):
        return False
    return split.algorithm is Algorithm.CHUNKS or _order_decides_least_duration(split)


def _has_a_line_for_each_test(split: Split) -> bool:
    lines = {test.entry.raw for test in split.suite.tests if test.entry}
    return len(lines) == len(split.suite.tests)


def _order_decides_least_duration(split: Split) -> bool:
    """It sorts the tests by duration and printed form, which leaves little to their order."""
    tests = split.suite.tests
    if 0 < len(split.guessed) < len(tests):  # the guess is a mean, and the order decides how that is rounded
        return True
    if has_cells([test.id for test in tests]):
        return True
    group_of: dict[tuple[float, str], int] = {}
    for group, members in enumerate(split.members):
        for index in members:
            sort_key = (split.seconds[index], tests[index].form_for_split)
            if group_of.setdefault(sort_key, group) != group:
                return True
    return False


def _has_settled_order(inputs: Inputs) -> bool:
    """A collected list has its own seed among its arguments. An existing command's list sets the order."""
    if inputs.test_list is None:
        return False
    return inputs.test_list.collected is not None or inputs.existing is not None


def _unset_seed_options(pytest: Invocation) -> list[str]:
    """Those of the plugins that would draw a seed of their own in each process."""
    args = pytest.all_args()
    given, _ = take_options(args, [RANDOMLY_SEED, RANDOM_ORDER_SEED])
    if given.get(RANDOMLY_SEED) == "last":
        raise ShardctlError(
            f"{RANDOMLY_SEED}=last takes the seed from pytest's cache, which differs between shards. "
            "Give a number, or leave it out."
        )
    options = []
    is_unset = given.get(RANDOMLY_SEED, "default") == "default"
    if is_unset and is_active(pytest, _RANDOMLY):
        options.append(RANDOMLY_SEED)
    is_switched_on = any(argument.option in _RANDOM_ORDER_SWITCHES for argument in parse(args))
    if is_switched_on and RANDOM_ORDER_SEED not in given:
        options.append(RANDOM_ORDER_SEED)
    return options


def _seed(inputs: Inputs, may_draw: bool) -> int:
    if may_draw and settle(inputs).split_options.group is None:
        return int.from_bytes(os.urandom(4), "big")
    from shardctl.checkout.source import checkout_of  # most splits need no seed

    return zlib.crc32(checkout_of(inputs.pytest.project).source.id.encode(errors="replace"))
