"""Packs units of work into shards, where each shard pays once for every set-up that it needs.

For a given capacity, a branch of the set-up tree goes whole to the shard where it adds least, and is
divided only if it fits nowhere. A search finds the least capacity that works, over as many trees as
a fixed effort allows.
"""

import random
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse, takewhile

from shardctl.sharding.algorithms import fill_lightest
from shardctl.sharding.setup_aware.costs import Needs
from shardctl.sharding.setup_aware.setup_tree import Branch, Kind, Tree

# Steps, never seconds: the result must not depend on the machine.
_EFFORT = 60_000
_MAX_TRIES = 400
_PRECISION = 0.002


def _total(amounts: Sequence[int], chosen: Iterable[int]) -> int:
    return sum(map(amounts.__getitem__, chosen))


def _level(work: Sequence[int], units: Sequence[int], loads: Sequence[int]) -> list[list[int]]:
    """The units that each load gets, when each unit in turn goes to the lightest."""
    shares: list[list[int]] = [[] for _ in loads]
    for unit, share in zip(units, fill_lightest([work[unit] for unit in units], loads), strict=True):
        shares[share].append(unit)
    return shares


class _Attempt:
    """One try at fitting a tree into shards of one capacity."""

    def __init__(self, splits: int, cost: Sequence[int], capacity: int, tight: bool) -> None:
        self.loads = [0] * splits
        self.steps = 0
        self._cost, self._capacity, self._tight = cost.__getitem__, capacity, tight
        self._has: list[set[int]] = [set() for _ in range(splits)]
        self._holders: dict[int, list[int]] = {}
        self._whole: list[tuple[int, Branch]] = []
        self._poured: dict[Branch, list[tuple[int, slice]]] = {}

    def _offers(self, branch: Branch) -> list[tuple[int, int, int]]:
        """The set-up to add, the load and the number of each shard that is worth a look."""
        loads = self.loads
        shards = {loads.index(min(loads))}
        if self._tight:
            fitting = [load for load in loads if load + branch.size <= self._capacity]
            shards.update([loads.index(max(fitting))] if fitting else ())
        for setup in branch.dearest:
            shards.update(sorted(self._holders.get(setup, ()), key=loads.__getitem__)[:4])
        self.steps += 2 + len(shards) * len(branch.needs) // 64
        full = branch.size - branch.work
        return [(full - sum(map(self._cost, branch.needs & self._has[s])), loads[s], s) for s in shards]

    def _put(self, shard: int, branch: Branch, added: int) -> None:
        self.loads[shard] += added
        for setup in branch.needs - self._has[shard]:
            self._holders.setdefault(setup, []).append(shard)
        self._has[shard] |= branch.needs

    def place(self, branch: Branch) -> bool:
        offers = self._offers(branch)
        fitting = [offer for offer in offers if offer[0] + offer[1] + branch.work <= self._capacity]
        if fitting:
            setup, _, shard = min(fitting, key=(lambda o: (o[0], -o[1], o[2])) if self._tight else None)
            self._put(shard, branch, setup + branch.work)
            self._whole.append((shard, branch))
            return True
        return all(map(self.place, branch.children)) if branch.children else self._pour(branch)

    def _pour(self, leaf: Branch) -> bool:
        """Fill the roomiest shard with the longest units and then the shortest, until none is left."""
        sums, low, high = leaf.sums, 0, len(leaf.units)
        while low < high:
            setup, load, shard = min(self._offers(leaf), key=lambda offer: (offer[0] + offer[1], offer[2]))
            room = self._capacity - load - setup
            head = bisect_right(sums, sums[low] + room, low, high + 1) - 1
            if head <= low:
                return False
            tail = bisect_left(sums, sums[high] - room + sums[head] - sums[low], head, high)
            self._put(shard, leaf, setup + sums[head] - sums[low] + sums[high] - sums[tail])
            self._poured.setdefault(leaf, []).extend([(shard, slice(low, head)), (shard, slice(tail, high))])
            low, high = head, tail
        return True

    def finish(self, work: Sequence[int], filler: Sequence[int]) -> list[list[int]]:
        """Each shard's units. Divided leaves, and then the filler, even the shards out."""
        shards: list[list[int]] = [[] for _ in self.loads]
        for shard, branch in self._whole:
            shards[shard] += branch.units
        for leaf, parts in self._poured.items():
            poured: dict[int, list[int]] = {}
            for shard, part in parts:
                poured.setdefault(shard, []).extend(leaf.units[part])
            rest = [self.loads[shard] - _total(work, units) for shard, units in poured.items()]
            way = _level(work, leaf.units, rest)
            loads = [load + _total(work, units) for load, units in zip(rest, way, strict=True)]
            if max(loads) >= max(self.loads[shard] for shard in poured):
                way, loads = list(poured.values()), [self.loads[shard] for shard in poured]
            for shard, load, units in zip(poured, loads, way, strict=True):
                self.loads[shard] = load
                shards[shard] += units
        return [own + more for own, more in zip(shards, _level(work, filler, self.loads), strict=True)]


class _Problem:
    def __init__(self, splits: int, work: Sequence[int], needs: Sequence[Needs], cost: Sequence[int]) -> None:
        self._splits, self._work, self._needs, self._cost = splits, work, needs, cost
        self.longest_first = sorted(range(len(work)), key=work.__getitem__, reverse=True)
        share = (sum(work) + _total(cost, set(chain.from_iterable(needs)))) // splits
        # Long units are placed one by one. Short ones that need nothing level the shards at the end.
        long = list(takewhile(lambda unit: work[unit] * 8 > share, self.longest_first))
        short: dict[Needs, list[int]] = {}
        for unit in self.longest_first[len(long) :]:
            short.setdefault(needs[unit], []).append(unit)
        self.filler = short.pop((), [])
        self._filler_work = _total(work, self.filler)
        self._kinds: list[Kind] = [(needs[unit], [unit], work[unit]) for unit in long]
        self._kinds += [(kind, units, _total(work, units)) for kind, units in short.items()]
        # No split beats this. It only saves tries, so a look at the longest units will do.
        self.floor = max(
            [share, *(work[unit] + _total(cost, needs[unit]) for unit in self.longest_first[:1000])]
        )
        self.steps = 0

    def tree(self, weight: Sequence[float]) -> list[Branch]:
        self.steps += len(self._kinds)
        return Tree(self._work, self._cost, weight).branches(self._kinds)

    def attempt(self, tree: Sequence[Branch], capacity: int, style: int) -> tuple[int, _Attempt] | None:
        if style & 2:  # what must be divided anyway can fill the gaps that the rest leaves
            tree = sorted(tree, key=lambda branch: branch.size > capacity)
        attempt = _Attempt(self._splits, self._cost, capacity, tight=bool(style & 1))
        fits = all(map(attempt.place, tree))
        self.steps += attempt.steps + 1
        slowest = max(*attempt.loads, (sum(attempt.loads) + self._filler_work) // self._splits)
        return (slowest, attempt) if fits and slowest <= capacity else None

    def slowest(self, shards: list[list[int]]) -> int:
        return max(
            _total(self._work, units)
            + _total(self._cost, set(chain.from_iterable(map(self._needs.__getitem__, units))))
            for units in shards
        )


def pack(splits: int, work: Sequence[int], needs: Sequence[Needs], cost: Sequence[int]) -> list[list[int]]:
    """The units of each shard. Never slower, by these numbers, than longest-first alone."""
    # A set-up that only one unit needs is just more work.
    if unshared := {setup for setup, uses in Counter(chain.from_iterable(needs)).items() if uses == 1}:
        work = [own + _total(cost, unshared.intersection(n)) for own, n in zip(work, needs, strict=True)]
        needs = [tuple(filterfalse(unshared.__contains__, own)) for own in needs]
    problem = _Problem(splits, work, needs, cost)
    plain = _level(work, problem.longest_first, [0] * splits)
    if not any(needs):
        return plain
    chance = random.Random(0)
    plain_time = problem.slowest(plain)
    best, slowest, tree = None, plain_time + 1, problem.tree(cost)
    for number in range(_MAX_TRIES):
        if number and (problem.steps > _EFFORT or slowest <= problem.floor * (1 + _PRECISION)):
            break
        if number >= 4:
            tree = problem.tree([price * (0.5 + chance.random()) for price in cost])
            tree.sort(key=lambda branch: -branch.size * (0.6 + chance.random()))
        # The first try bisects from the floor. Later ones must first beat the best so far.
        low = problem.floor
        capacity = int(slowest * (1 - _PRECISION)) if number else min(low + low // 10, slowest - 1)
        while capacity >= low:
            if found := problem.attempt(tree, capacity, number % 4):
                slowest, best = found
            else:
                low = capacity + 1
            if slowest - low <= slowest * _PRECISION + 1 or (best and problem.steps > 3 * _EFFORT):
                break
            capacity = (low + slowest) // 2
    shards = best.finish(work, problem.filler) if best else plain
    return shards if problem.slowest(shards) <= plain_time else plain
