"""The order in which the resource pool runs tests, where no hook has imposed one."""

from collections.abc import Sequence

from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.suite.tests import Test


def pooled_order(tests: Sequence[Test], together: Sequence[str]) -> list[int]:
    """Tests without a resource go first. Tests that cannot be parted all count as needing the same one."""
    resources = [test.resource or "" for test in tests]
    for group in inseparable(tests, together):
        shared = max(resources[index] for index in group)
        for index in group:
            resources[index] = shared
    return sorted(range(len(tests)), key=resources.__getitem__)
