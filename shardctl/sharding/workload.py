"""A suite with its durations: how long its tests are likely to take."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from shardctl.config.shards import Algorithm
from shardctl.durations.health import likely_prefix
from shardctl.files import shown
from shardctl.sharding import algorithms
from shardctl.sharding.loader import Durations
from shardctl.sharding.split import running_order
from shardctl.suite.tests import Suite
from shardctl.waivers.matching import Waivers

if TYPE_CHECKING:
    from shardctl.sharding.setup_aware.costs import Costs


class Workload:
    """A test is known by its index in `suite.tests`."""

    def __init__(
        self, suite: Suite, durations: Durations, waivers: Waivers, tags: Collection[str], workers: int
    ) -> None:
        """`tags` are the platform tags that choose among the waivers. `workers` run each shard's tests."""
        self.suite = suite
        self.durations = durations
        self.workers = workers
        self._waivers = waivers
        self._tags = tags

    def with_suite(self, suite: Suite) -> "Workload":
        return Workload(suite, self.durations, self._waivers, self._tags, self.workers)

    @cached_property
    def seconds(self) -> list[float]:
        """Each test's time as pytest-split takes it, which knows of no set-up and no waiver."""
        return algorithms.estimate([test.id_for_split for test in self.suite.tests], self.durations.seconds)

    @cached_property
    def guessed(self) -> frozenset[int]:
        known = self.durations.seconds
        return frozenset(index for index, test in enumerate(self.suite.tests) if test.id not in known)

    @cached_property
    def idle(self) -> set[int]:
        """The tests that take no time: a waiver skips them, or a hook drops them."""
        idle = set()
        for index, test in enumerate(self.suite.tests):
            waiver = self._waivers.of_test(test, self._tags)
            if test.dropped or (waiver and waiver.skips):
                idle.add(index)
        return idle

    @cached_property
    def costs(self) -> "Costs":
        """Each test's own time, apart from the shared set-ups that it needs."""
        from shardctl.sharding.setup_aware.costs import Costs

        learned = self.durations.learned
        return Costs(self.suite.tests, self.durations.own_seconds, learned.setups, self.idle, learned.imports)

    def counts_setups(self, algorithm: Algorithm) -> bool:
        """Whether estimates come from `costs`, rather than from `seconds`."""
        return algorithm is Algorithm.SETUP_AWARE or self.durations.knows_setups

    def estimate(self, members: Sequence[int]) -> float:
        """How long these tests should take as a shard of pytest-split's, which imports every file."""
        if self.durations.knows_setups:
            return self.estimate_with_setups(members)
        seconds, idle = self.seconds, self.idle
        times = [seconds[index] for index in members if index not in idle]
        return max(sum(times) / self.workers, max(times, default=0))

    def estimate_with_setups(self, members: Sequence[int]) -> float:
        """The same from `costs`, and so on one footing with `estimate_lanes`."""
        order = running_order(self.suite.tests, members)
        return self.costs.whole_import_time + self.costs.time_on_workers(order, self.workers)

    def estimate_lanes(self, lanes: Sequence[Sequence[int]]) -> float:
        """How long a shard of setup_aware's should take, whose workers have these tests."""
        costs = self.costs
        times = [costs.time(running_order(self.suite.tests, lane)) for lane in lanes]
        return costs.import_time(chain(*lanes)) + max(times, default=0)

    def notes(self) -> list[str]:
        """Warns of a durations file that lacks half of the tests, or more."""
        tests, known = self.suite.tests, self.durations.seconds
        if not known or len(self.guessed) * 2 < len(tests):
            return []
        share = 1 - len(self.guessed) / len(tests)
        note = f"{shown(self.durations.path)} has durations for {share:.0%} of the tests"
        if prefix := likely_prefix([test.id for test in tests], known):
            return [f"{note}; it seems that {prefix}"]
        return [f"{note}."]
