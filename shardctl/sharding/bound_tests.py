"""Refuses to part tests that the project has bound together, whether among shards or among processes.

`xdist_group` binds nothing here, since suites that use it are split by pytest-split too.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError, some
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.sharding.workers import DEFAULT_MODE
from shardctl.suite.ids import function_of, path_of
from shardctl.suite.marker_names import DEPENDENCY_BOND
from shardctl.suite.tests import Test


def _worker_key(test: Test, mode: str) -> Hashable:
    """In this mode, xdist gives tests with equal keys to one worker."""
    if mode == "loadfile":
        return path_of(test.id)
    if mode == "loadscope":
        return function_of(test.id).rpartition("::")[0]
    xdist_groups = frozenset(test.together).difference(test.declared_bonds)
    if mode == "loadgroup" and xdist_groups:
        return xdist_groups
    return test.id


class BoundTests:
    def __init__(self, tests: Sequence[Test], together: Sequence[str]) -> None:
        self._tests = tests
        declared = [test._replace(together=test.declared_bonds) for test in tests]
        self._groups = inseparable(declared, together)

    def check_shards(self, members: Sequence[Sequence[int]], algorithm: Algorithm) -> None:
        shard_of = {index: shard for shard, own in enumerate(members) for index in own}
        if parted := self._parted(shard_of.__getitem__):
            raise ShardctlError(
                f"{algorithm} would separate tests that must stay together: {some(parted, 3)}. "
                f"Use --splitting-algorithm {Algorithm.SETUP_AWARE}, which does not."
            )

    def check_workers(self, mode: str, algorithm: Algorithm) -> None:
        if algorithm is Algorithm.SETUP_AWARE and mode == DEFAULT_MODE:  # the plugin pins them to a worker
            return
        if parted := self._parted(lambda index: _worker_key(self._tests[index], mode)):
            raise ShardctlError(
                f"xdist's workers would separate tests that must stay together: {some(parted, 3)}. "
                f"Use --splitting-algorithm {Algorithm.SETUP_AWARE} with --dist {DEFAULT_MODE}, "
                "or neither -n nor --tx."
            )

    def check_isolation(self) -> None:
        """A dependency is met only within a process. Other bonds allow a test a process of its own."""
        shared = self._shared_dependency_bonds()
        isolated = [test for test in self._tests if test.entry and test.entry.isolation]
        if tied := [test.name for test in isolated if shared.intersection(test.together)]:
            raise ShardctlError(
                f"a dependency marker ties {some(tied, 3)} to other tests, which ISOLATION would put into "
                "another process. The dependent test would skip itself. Drop ISOLATION, or the marker."
            )

    def _shared_dependency_bonds(self) -> set[str]:
        bearers = Counter(bond for test in self._tests for bond in set(test.together))
        return {bond for bond, count in bearers.items() if count > 1 and bond.startswith(DEPENDENCY_BOND)}

    def _parted(self, place_of: Callable[[int], Hashable]) -> list[str]:
        """Two tests of each group that lies in several places."""
        parted = []
        for group in self._groups:
            running = [index for index in group if not self._tests[index].dropped]
            one_a_place = {place_of(index): self._tests[index] for index in running}
            if len(one_a_place) > 1:
                first, second, *_ = one_a_place.values()
                parted.append(f"{first.name} from {second.name}")
        return parted
