"""Refuses a split of pytest-split's that parts tests which the project has bound together.

`xdist_group` is left out. It asks for one xdist worker, and suites that use it are split by pytest-split too.
"""

from collections.abc import Sequence

from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError, some
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.suite.tests import Test


def refuse_parting(
    tests: Sequence[Test], members: Sequence[Sequence[int]], together: Sequence[str], algorithm: Algorithm
) -> None:
    shard_of = {index: shard for shard, own in enumerate(members) for index in own}
    declared = [test._replace(together=test.declared_bonds) for test in tests]
    parted = []
    for group in inseparable(declared, together):
        running = [index for index in group if not tests[index].dropped]
        others = [index for index in running if shard_of[index] != shard_of[running[0]]]
        if others:
            parted.append(f"{tests[running[0]].name} from {tests[others[0]].name}")
    if parted:
        raise ShardctlError(
            f"{algorithm} would separate tests that `together` or `shardctl_together` binds: "
            f"{some(parted, 3)}. Use --splitting-algorithm {Algorithm.SETUP_AWARE}, which does not."
        )
