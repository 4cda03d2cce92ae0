"""A suite with its durations: how long its tests are likely to take."""

from collections.abc import Collection, Sequence
from functools import cached_property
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

    def __init__(self, suite: Suite, durations: Durations, waivers: Waivers, tags: Collection[str]) -> None:
        """`tags` are the platform tags that choose among the waivers."""
        self.suite = suite
        self.durations = durations
        self._waivers = waivers
        self._tags = tags

    def with_suite(self, suite: Suite) -> "Workload":
        return Workload(suite, self.durations, self._waivers, self._tags)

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
        from shardctl.sharding.setup_aware.costs import Costs, learned_setups

        setups = learned_setups(self._waivers.project, self.durations.path)
        return Costs(self.suite.tests, self.durations.own_seconds, setups, self.idle)

    def counts_setups(self, algorithm: Algorithm) -> bool:
        """Whether estimates come from `costs`, rather than from `seconds`."""
        return algorithm is Algorithm.SETUP_AWARE or self.durations.knows_setups

    def estimate(self, members: Sequence[int], algorithm: Algorithm) -> float:
        """How long a shard with these tests should take."""
        if self.counts_setups(algorithm):
            return self.costs.time(running_order(self.suite.tests, members))
        seconds, idle = self.seconds, self.idle
        return sum(seconds[index] for index in members if index not in idle)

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
