"""Arranges units in a tree by the set-ups that they share, which shows where they are cheapest to divide.

A *batch* is some units that need exactly the same set-ups. A *subtree* is some batches, and a *leaf* is a
subtree of only one. The batches are parted by their heaviest set-up, each part by the next heaviest, and so
on. With a heavy model and a light database:

    +-- model               a subtree: all units that need the model
    |   +-- model           a leaf: those that need nothing else
    |   +-- model, db       a leaf: those that need both
    +-- db                  a leaf: the units that need only the database

A subtree that goes whole to one shard pays for its set-ups once. Dividing it among shards repeats those
that its children have in common. A set-up's *weight* is its price, or a random variation of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from shardctl.sharding.setup_aware.terms import SetupNumbers
from shardctl.sharding.setup_aware.units import Units

# Placing a subtree recurses into its children, so the depth must stay well within Python's limit.
_MAX_DEPTH = 50
# A subtree is offered to the shards that already hold one of so many of its set-ups.
_HEAVIEST_SETUPS = 3


@dataclass(slots=True)
class Batch:
    needs: SetupNumbers
    #: The longest comes first.
    units: list[int]
    #: That of all its units.
    work: int

    def add(self, unit: int, work: int) -> None:
        self.units.append(unit)
        self.work += work


class SetupTree:
    """It grows subtrees only when they are asked for, since most are never divided."""

    def __init__(self, units: Units, weights: Sequence[float]) -> None:
        self.units = units
        heaviest_first = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)
        ranks = [0] * len(weights)
        for rank, setup in enumerate(heaviest_first):
            ranks[setup] = rank
        #: The sort key that puts the heaviest set-up first.
        self.rank = ranks.__getitem__

    def subtrees(self, batches: Sequence[Batch], depth: int = 0) -> list["Subtree"]:
        """Parts the batches at the first depth, from this one on, where they differ. The largest is first."""
        parts = self._part(batches, depth)
        while len(parts) == 1 and len(batches) > 1:
            depth += 1
            parts = self._part(batches, depth)
        subtrees = [Subtree(self, part, depth + 1) for part in parts]
        return sorted(subtrees, key=lambda subtree: subtree.size, reverse=True)

    def _part(self, batches: Sequence[Batch], depth: int) -> list[list[Batch]]:
        """By their heaviest set-up at depth 0, their next at depth 1. A batch with no more stands alone."""
        parts = []
        part_of: dict[int, list[Batch]] = {}
        for batch in batches:
            if depth >= len(batch.needs) or depth >= _MAX_DEPTH:
                parts.append([batch])
                continue
            setup = sorted(batch.needs, key=self.rank)[depth]
            if setup not in part_of:
                part_of[setup] = []
                parts.append(part_of[setup])
            part_of[setup].append(batch)
        return parts


class Subtree:
    def __init__(self, tree: SetupTree, batches: Sequence[Batch], depth: int) -> None:
        self._tree = tree
        self._batches = batches
        self._depth = depth
        self.work = 0
        self.needs: set[int] = set()
        for batch in batches:
            self.work += batch.work
            self.needs.update(batch.needs)
        self.price = tree.units.price_of(self.needs)
        #: How long it takes in a shard of its own.
        self.size = self.work + self.price
        self.heaviest_setups = sorted(self.needs, key=tree.rank)[:_HEAVIEST_SETUPS]

    @property
    def is_leaf(self) -> bool:
        return len(self._batches) == 1

    @cached_property
    def children(self) -> list["Subtree"]:
        """Of a subtree that is no leaf."""
        return self._tree.subtrees(self._batches, self._depth)

    @cached_property
    def units(self) -> list[int]:
        """A leaf has its longest first."""
        units = []
        for batch in self._batches:
            units += batch.units
        return units

    @cached_property
    def work_before(self) -> list[int]:
        """At position n, the work of the first n units."""
        work = self._tree.units.work
        return list(accumulate((work[unit] for unit in self.units), initial=0))
