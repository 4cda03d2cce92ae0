"""Packs units into shards so that the slowest shard ends as soon as possible.

Each shard pays once for every set-up that it needs. Keeping a set-up's units together saves its price, and
dividing them shares their work. With a set-up of 10 s, and two shards:

    two units of 1 s, and another of 12 s that needs nothing      together: 12 s      divided: 23 s
    two units of 30 s                                             together: 70 s      divided: 40 s

The best packing is too hard to find, so this is a search. `fitting` tells whether a tree of `setup_tree`
fits into shards of a given capacity. A *round* bisects for the least capacity at which it does, with one
tree and one strategy. The first rounds try each strategy on the tree that the prices give. Later ones vary
the tree at random. The search ends when it is near the *floor*, a time that no packing can beat, or when
its effort is spent.

The random numbers are seeded, and effort is counted in steps rather than seconds, so every machine finds
the same shards.
"""

import random
from collections.abc import Sequence

from shardctl.sharding.setup_aware.fitting import Fitting, Strategy
from shardctl.sharding.setup_aware.setup_tree import Batch, SetupTree, Subtree
from shardctl.sharding.setup_aware.terms import SetupNumbers
from shardctl.sharding.setup_aware.units import Shares, Units

#: The rounds take these in turn.
_STRATEGIES = (Strategy.PLAIN, Strategy.TIGHT, Strategy.FILL_GAPS, Strategy.TIGHT | Strategy.FILL_GAPS)
_MAX_ROUNDS = 400
#: After so many steps, no round begins.
_EFFORT = 60_000
#: After so many, a round breaks off too, once there is any result.
_MAX_EFFORT = 3 * _EFFORT
#: Times that differ by less than this share are equally good.
_PRECISION = 0.002
#: A unit is long if so many like it would exceed a shard's fair share.
_LONG_UNITS_PER_SHARD = 8
#: The floor only saves effort, so a look at this many of the longest units will do.
_UNITS_FOR_FLOOR = 1000


def pack(splits: int, units: Units) -> Shares:
    """Never slower, by the numbers of `units`, than giving the longest unit to the lightest shard."""
    units = units.without_unshared_setups()
    longest_first = sorted(range(len(units.work)), key=units.work.__getitem__, reverse=True)
    plain = units.spread(longest_first, loads=[0] * splits)
    if not any(units.needs):
        return plain
    search = _PackingSearch(units, splits, longest_first, time_to_match=units.slowest(plain))
    return search.run() or plain


def _batches(units: Units, longest_first: Sequence[int], fair_share: int) -> tuple[list[Batch], Batch]:
    """The batches for the tree, and the *filler*: the short units that need nothing.

    Each long unit is a batch of its own, so that it is placed by itself. The filler stays out of the tree,
    and evens the shards out at the end.
    """
    long = []
    short: dict[SetupNumbers, Batch] = {}
    for unit in longest_first:
        needs = units.needs[unit]
        work = units.work[unit]
        if work * _LONG_UNITS_PER_SHARD > fair_share:
            long.append(Batch(needs, [unit], work))
        elif needs in short:
            short[needs].add(unit, work)
        else:
            short[needs] = Batch(needs, [unit], work)
    filler = short.pop((), Batch(needs=(), units=[], work=0))
    return [*long, *short.values()], filler


class _PackingSearch:
    """Keeps the best fitting so far, and the steps spent, from one round to the next."""

    def __init__(self, units: Units, splits: int, longest_first: Sequence[int], time_to_match: int) -> None:
        self._units = units
        self._splits = splits
        self._time_to_match = time_to_match
        fair_share = units.total() // splits
        longest_alone = max(units.alone(unit) for unit in longest_first[:_UNITS_FOR_FLOOR])
        self._floor = max(fair_share, longest_alone)
        self._batches, self._filler = _batches(units, longest_first, fair_share)
        self._random = random.Random(0)
        self._steps = 0
        self._best: Fitting | None = None
        #: The time of the best fitting's slowest shard. Any later one must stay below it.
        self._best_time = time_to_match + 1

    def run(self) -> Shares | None:
        """None if nothing fitted into the time to match."""
        tree = self._grow_tree(self._units.prices)
        # The first round starts near the floor. Later ones go on only if they beat the best so far.
        near_floor = self._floor + self._floor // 10
        self._bisect(tree, _STRATEGIES[0], capacity=min(near_floor, self._best_time - 1))
        for number in range(1, _MAX_ROUNDS):
            if self._steps > _EFFORT or self._best_time <= self._floor * (1 + _PRECISION):
                break
            if number >= len(_STRATEGIES):
                tree = self._grow_random_tree()
            strategy = _STRATEGIES[number % len(_STRATEGIES)]
            self._bisect(tree, strategy, capacity=int(self._best_time * (1 - _PRECISION)))
        if self._best is None:
            return None
        shares = self._best.finish(self._filler.units)
        # The search took the filler for perfectly divisible, which it is not.
        if self._filler.units and self._units.slowest(shares) > self._time_to_match:
            return None
        return shares

    def _grow_tree(self, weights: Sequence[float]) -> list[Subtree]:
        self._steps += len(self._batches)
        return SetupTree(self._units, weights).subtrees(self._batches)

    def _grow_random_tree(self) -> list[Subtree]:
        """Dear set-ups still tend to be near its root, and large subtrees still tend to come first."""
        weights = [price * (0.5 + self._random.random()) for price in self._units.prices]
        tree = self._grow_tree(weights)
        return sorted(tree, key=lambda subtree: subtree.size * (0.6 + self._random.random()), reverse=True)

    def _bisect(self, tree: Sequence[Subtree], strategy: Strategy, capacity: int) -> None:
        """One round. It tries this capacity, then halves the gap between what failed and the best time."""
        lowest = self._floor
        while capacity >= lowest:
            if not self._improve(tree, strategy, capacity):
                lowest = capacity + 1
            if self._best_time - lowest <= self._best_time * _PRECISION + 1:
                return
            if self._best is not None and self._steps > _MAX_EFFORT:
                return
            capacity = (lowest + self._best_time) // 2

    def _improve(self, tree: Sequence[Subtree], strategy: Strategy, capacity: int) -> bool:
        """Whether the tree and the filler fit into this capacity. If so, that is the best fitting so far."""
        fitting = Fitting(self._units, self._splits, capacity, strategy)
        has_fitted = fitting.place_all(tree)
        self._steps += fitting.steps
        mean_with_filler = (sum(fitting.loads) + self._filler.work) // self._splits
        time = max(*fitting.loads, mean_with_filler)
        if not has_fitted or time > capacity:
            return False
        self._best = fitting
        self._best_time = time
        return True
