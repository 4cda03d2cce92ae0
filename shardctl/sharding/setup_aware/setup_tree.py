"""Units of work as a tree: by their dearest set-up, then their next dearest, and so on."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain
from operator import itemgetter

from shardctl.sharding.setup_aware.costs import Needs

#: Units that need the same set-ups: those needs, the units with the longest first, and their work.
Kind = tuple[Needs, list[int], int]

_MAX_DEPTH = 50


class Tree:
    """Heavier set-ups come nearer the root. Branches are grown on demand, as most are never divided."""

    def __init__(self, work: Sequence[int], cost: Sequence[int], weight: Sequence[float]) -> None:
        self.work, self.cost = work, cost
        heaviest_first = sorted(range(len(weight)), key=weight.__getitem__, reverse=True)
        self.rank = sorted(range(len(weight)), key=heaviest_first.__getitem__).__getitem__

    def branches(self, kinds: list[Kind], depth: int = 0) -> list["Branch"]:
        """The kinds, parted at the first level where they differ. The largest branch comes first."""
        rank = self.rank
        families: dict[int, list[Kind]] = {}
        while len(families) < min(2, len(kinds)):
            families = {}
            for number, kind in enumerate(kinds):
                parted = depth < len(kind[0]) and depth < _MAX_DEPTH
                key = sorted(map(rank, kind[0]))[depth] if parted else ~number
                families.setdefault(key, []).append(kind)
            depth += 1
        return sorted((Branch(self, family, depth) for family in families.values()), key=lambda b: -b.size)


class Branch:
    def __init__(self, tree: Tree, kinds: list[Kind], depth: int) -> None:
        self._tree, self._kinds, self._depth = tree, kinds, depth
        self.work: int = sum(map(itemgetter(2), kinds))
        self.needs = frozenset[int](chain.from_iterable(map(itemgetter(0), kinds)))
        self.size = self.work + sum(map(tree.cost.__getitem__, self.needs))
        self.dearest = sorted(self.needs, key=tree.rank)[:3]

    @cached_property
    def children(self) -> list["Branch"]:
        """None for a leaf, whose units all need the same."""
        return self._tree.branches(self._kinds, self._depth) if len(self._kinds) > 1 else []

    @cached_property
    def units(self) -> list[int]:
        return list(chain.from_iterable(map(itemgetter(1), self._kinds)))

    @cached_property
    def sums(self) -> list[int]:
        """The work of the first n units."""
        return list(accumulate(map(self._tree.work.__getitem__, self.units), initial=0))
