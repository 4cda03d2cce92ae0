"""The units of work that are packed into shards.

A *unit* is one test, or a whole inseparable group. From here on the order of tests is settled, and each
payment of that order counts as a set-up of its own. That leaves a simple rule: a shard's time is the work
of its units, plus the price of every set-up that any of them needs.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from shardctl.sharding.algorithms import fill_lightest
from shardctl.sharding.setup_aware.terms import SetupNumbers

#: The units of each shard.
Shares = list[list[int]]


class Units(NamedTuple):
    """A unit is a position in `work` and `needs`, and a set-up is a position in `prices`."""

    work: Sequence[int]
    needs: Sequence[SetupNumbers]
    prices: Sequence[int]

    def work_of(self, units: Iterable[int]) -> int:
        return sum([self.work[unit] for unit in units])

    def needs_of(self, units: Iterable[int]) -> set[int]:
        needed: set[int] = set()
        return needed.union(*[self.needs[unit] for unit in units])

    def price_of(self, setups: Iterable[int]) -> int:
        return sum([self.prices[setup] for setup in setups])

    def alone(self, unit: int) -> int:
        """How long a shard with only this unit takes."""
        return self.work[unit] + self.price_of(self.needs[unit])

    def total(self) -> int:
        """How long one shard with all units takes."""
        return sum(self.work) + self.price_of(set[int]().union(*self.needs))

    def time_of(self, share: Sequence[int]) -> int:
        """How long a shard with these units takes."""
        return self.work_of(share) + self.price_of(self.needs_of(share))

    def slowest(self, shares: Shares) -> int:
        """How long the slowest shard takes."""
        return max(map(self.time_of, shares))

    def spread(self, units: Sequence[int], loads: Sequence[int]) -> Shares:
        """Gives each unit in turn to the shard with the least load so far. It counts no set-ups."""
        shares: Shares = [[] for _ in loads]
        shards = fill_lightest([self.work[unit] for unit in units], loads)
        for unit, shard in zip(units, shards, strict=True):
            shares[shard].append(unit)
        return shares

    def without_unshared_setups(self) -> "Units":
        """A set-up that only one unit needs is just more work for that unit."""
        uses = Counter(chain.from_iterable(self.needs))
        unshared = {setup for setup, count in uses.items() if count == 1}
        if not unshared:
            return self
        work = list(self.work)
        needs = list(self.needs)
        for unit, own_needs in enumerate(self.needs):
            if not unshared.isdisjoint(own_needs):
                work[unit] += self.price_of(unshared.intersection(own_needs))
                needs[unit] = tuple(setup for setup in own_needs if setup not in unshared)
        return Units(work, needs, self.prices)
