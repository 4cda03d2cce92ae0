"""Refuses a split of pytest-split's that parts tests which the project has bound together.

`xdist_group` is left out. It asks for one xdist worker, and suites that use it are split by pytest-split too.
"""

from collections.abc import Iterator, Sequence

from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError, some
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.suite.tests import Test


def _parted(
    tests: Sequence[Test], members: Sequence[Sequence[int]], together: Sequence[str]
) -> Iterator[str]:
    """Two tests of each group that lies in several shards."""
    shard_of = {index: shard for shard, own in enumerate(members) for index in own}
    declared = [test._replace(together=test.declared_bonds) for test in tests]
    for group in inseparable(declared, together):
        one_a_shard = {shard_of[index]: tests[index] for index in group if not tests[index].dropped}
        if len(one_a_shard) > 1:
            first, second, *_ = one_a_shard.values()
            yield f"{first.name} from {second.name}"


def refuse_parting(
    tests: Sequence[Test], members: Sequence[Sequence[int]], together: Sequence[str], algorithm: Algorithm
) -> None:
    if parted := list(_parted(tests, members, together)):
        raise ShardctlError(
            f"{algorithm} would separate tests that `together` or `shardctl_together` binds: "
            f"{some(parted, 3)}. Use --splitting-algorithm {Algorithm.SETUP_AWARE}, which does not."
        )
