"""Tries to fit the subtrees of a set-up tree into shards, none of which may take longer than a *capacity*.

A shard's *load* is its time so far. Each subtree goes whole to the shard where its set-ups add least. If it
fits in none, its children are placed in the same way. A leaf that fits in none is *poured*: its units fill
one shard after another, and each of those shards pays for its set-ups.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import NamedTuple

from shardctl.sharding.setup_aware.setup_tree import Subtree
from shardctl.sharding.setup_aware.units import Shares, Units

# Of the shards that already hold a set-up, only the lightest few are asked for an offer.
_HOLDERS_ASKED = 4
# What asking for offers counts as effort: so many steps, and one more for so many set-ups looked up.
_STEPS_PER_ASKING = 2
_SETUPS_PER_STEP = 64


class Strategy(Flag):
    """Variations of the greedy choices. Each suits other suites, so the search tries them all."""

    #: Of the shards where a subtree adds least, take the lightest.
    PLAIN = 0
    #: Take the fullest instead, which leaves room elsewhere for large subtrees.
    TIGHT = auto()
    #: Place last the subtrees that must be divided anyway, to fill the gaps that the rest leave.
    FILL_GAPS = auto()


@dataclass(slots=True)
class Offer:
    """What it would cost one shard to take a subtree."""

    shard: int
    load: int
    #: The price of the subtree's set-ups that this shard does not hold yet.
    price: int


class _Portion(NamedTuple):
    """A stretch of a poured leaf's units, and the shard that it went to."""

    shard: int
    stretch: slice


class Fitting:
    """One try, with one capacity and one strategy. Call `place_all`, and if that succeeds, `finish`."""

    def __init__(self, units: Units, splits: int, capacity: int, strategy: Strategy) -> None:
        self._units = units
        self._capacity = capacity
        self._is_tight = Strategy.TIGHT in strategy
        self._fills_gaps = Strategy.FILL_GAPS in strategy
        self.loads = [0] * splits
        #: The effort that this try has taken.
        self.steps = 1
        #: The set-ups that each shard pays for, and the shards that pay for each set-up.
        self._held: list[set[int]] = [set() for _ in range(splits)]
        self._holders: dict[int, list[int]] = defaultdict(list)
        #: The subtrees that each shard took whole.
        self._whole: list[list[Subtree]] = [[] for _ in range(splits)]
        self._poured: dict[Subtree, list[_Portion]] = defaultdict(list)

    def place_all(self, subtrees: Sequence[Subtree]) -> bool:
        """Whether they all fit."""
        if self._fills_gaps:
            subtrees = sorted(subtrees, key=lambda subtree: subtree.size > self._capacity)
        return all(self._place(subtree) for subtree in subtrees)

    def _place(self, subtree: Subtree) -> bool:
        room = self._capacity - subtree.work
        offers = [offer for offer in self._offers(subtree) if offer.load + offer.price <= room]
        if offers:
            best = self._best(offers)
            self._accept(best, subtree, subtree.work)
            self._whole[best.shard].append(subtree)
            return True
        if subtree.is_leaf:
            return self._pour(subtree)
        return all(self._place(child) for child in subtree.children)

    def _best(self, offers: Sequence[Offer]) -> Offer:
        if self._is_tight:
            return min(offers, key=lambda offer: (offer.price, -offer.load, offer.shard))
        return min(offers, key=lambda offer: (offer.price, offer.load, offer.shard))

    def _offers(self, subtree: Subtree) -> list[Offer]:
        shards = self._promising_shards(subtree)
        self.steps += _STEPS_PER_ASKING + len(shards) * len(subtree.needs) // _SETUPS_PER_STEP
        prices = self._units.prices
        offers = []
        for shard in shards:
            price = subtree.price
            for setup in subtree.needs & self._held[shard]:
                price -= prices[setup]
            offers.append(Offer(shard, self.loads[shard], price))
        return offers

    def _promising_shards(self, subtree: Subtree) -> set[int]:
        """The lightest, a few that hold the subtree's heaviest set-ups, and perhaps the tightest fit."""
        loads = self.loads
        shards = {loads.index(min(loads))}
        for setup in subtree.heaviest_setups:
            lightest_first = sorted(self._holders[setup], key=loads.__getitem__)
            shards.update(lightest_first[:_HOLDERS_ASKED])
        if self._is_tight:
            low_enough = [load for load in loads if load + subtree.size <= self._capacity]
            if low_enough:
                shards.add(loads.index(max(low_enough)))
        return shards

    def _accept(self, offer: Offer, subtree: Subtree, work: int) -> None:
        """The shard takes so much of the subtree's work, and all its set-ups."""
        self.loads[offer.shard] += offer.price + work
        new_setups = subtree.needs - self._held[offer.shard]
        self._held[offer.shard] |= new_setups
        for setup in new_setups:
            self._holders[setup].append(offer.shard)

    def _pour(self, leaf: Subtree) -> bool:
        """Fills the roomiest shard with the longest units, then tops it up with the shortest, and so on.

        The units from `start` to `end` are still to be placed. A shard takes some from each side.
        """
        work_before = leaf.work_before
        start = 0
        end = len(leaf.units)
        while start < end:
            roomiest = min(self._offers(leaf), key=lambda offer: (offer.load + offer.price, offer.shard))
            room = self._capacity - roomiest.load - roomiest.price

            next_start = bisect_right(work_before, work_before[start] + room, start, end + 1) - 1
            if next_start <= start:
                return False
            long_work = work_before[next_start] - work_before[start]

            next_end = bisect_left(work_before, work_before[end] - (room - long_work), next_start, end)
            short_work = work_before[end] - work_before[next_end]

            self._accept(roomiest, leaf, long_work + short_work)
            self._poured[leaf].append(_Portion(roomiest.shard, slice(start, next_start)))
            self._poured[leaf].append(_Portion(roomiest.shard, slice(next_end, end)))
            start = next_start
            end = next_end
        return True

    def finish(self, filler: Sequence[int]) -> Shares:
        """Each shard's units. The poured leaves, and then the units of `filler`, even the shards out."""
        shares: Shares = [[] for _ in self.loads]
        for share, subtrees in zip(shares, self._whole, strict=True):
            for subtree in subtrees:
                share += subtree.units
        for leaf in self._poured:
            for shard, units in self._even_out(leaf).items():
                shares[shard] += units
        for share, units in zip(shares, self._units.spread(filler, self.loads), strict=True):
            share += units
        return shares

    def _even_out(self, leaf: Subtree) -> dict[int, list[int]]:
        """A poured leaf's units by shard. They are spread over the same shards afresh, if that is sooner."""
        poured: dict[int, list[int]] = defaultdict(list)
        for portion in self._poured[leaf]:
            poured[portion.shard] += leaf.units[portion.stretch]

        other_loads = [self.loads[shard] - self._units.work_of(units) for shard, units in poured.items()]
        spread = self._units.spread(leaf.units, other_loads)
        new_loads = [
            load + self._units.work_of(units) for load, units in zip(other_loads, spread, strict=True)
        ]
        if max(new_loads) >= max(self.loads[shard] for shard in poured):
            return poured

        for shard, load in zip(poured, new_loads, strict=True):
            self.loads[shard] = load
        return dict(zip(poured, spread, strict=True))
