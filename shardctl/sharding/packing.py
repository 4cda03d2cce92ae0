"""Packs units of work into shards, where each shard pays once for every set-up that it needs.

Units form a tree: by their dearest set-up, then their next dearest, and so on. For a given
capacity, a branch goes whole to the shard where it adds least, and is divided only if it fits
nowhere. A search finds the least capacity that works, over as many trees as a fixed effort allows.
"""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from shardctl.sharding.algorithms import fill_lightest
from shardctl.sharding.costs import Needs

# Steps, never seconds: the result must not depend on the machine.
_EFFORT = 60_000
_MAX_TRIES = 400
_PRECISION = 0.002


class _Branch(NamedTuple):
    size: int  # the work and all set-ups
    work: int
    needs: frozenset[int]
    dearest: Needs
    children: Sequence["_Branch"] = ()
    units: Sequence[int] = ()  # a leaf's, longest first
    sums: Sequence[int] = ()  # the work of its first n units


class _Attempt:
    """One try at fitting a tree into shards of one capacity."""

    def __init__(self, splits: int, cost: Sequence[int], capacity: int, tight: bool) -> None:
        self.loads = [0] * splits
        self.steps = 0
        self._cost, self._capacity, self._tight = cost.__getitem__, capacity, tight
        self._has: list[set[int]] = [set() for _ in range(splits)]
        self._holders: dict[int, list[int]] = {}
        self._pieces: list[tuple[int, _Branch, slice]] = []

    def _offers(self, branch: _Branch) -> list[tuple[int, int, int]]:
        """The set-up to add, the load and the number of each shard that is worth a look."""
        loads = self.loads
        shards = {loads.index(min(loads))}
        if self._tight:
            fitting = [load for load in loads if load + branch.size <= self._capacity]
            shards.update([loads.index(max(fitting))] if fitting else ())
        for setup in branch.dearest:
            shards.update(sorted(self._holders.get(setup, ()), key=loads.__getitem__)[:4])
        self.steps += 1 + len(shards) * len(branch.needs) // 64
        full = branch.size - branch.work
        return [(full - sum(map(self._cost, branch.needs & self._has[s])), loads[s], s) for s in shards]

    def _put(self, shard: int, branch: _Branch, part: slice, added: int) -> None:
        self.loads[shard] += added
        self._pieces.append((shard, branch, part))
        for setup in branch.needs - self._has[shard]:
            self._holders.setdefault(setup, []).append(shard)
        self._has[shard] |= branch.needs

    def place(self, branch: _Branch) -> bool:
        offers = self._offers(branch)
        fitting = [offer for offer in offers if offer[0] + offer[1] + branch.work <= self._capacity]
        if fitting:
            setup, _, shard = min(fitting, key=(lambda o: (o[0], -o[1], o[2])) if self._tight else None)
            self._put(shard, branch, slice(None), setup + branch.work)
            return True
        return all(map(self.place, branch.children)) if branch.children else self._pour(branch)

    def _pour(self, leaf: _Branch) -> bool:
        """Fill the roomiest shard with the longest units and then the shortest, until none is left."""
        sums, low, high = leaf.sums, 0, len(leaf.units)
        while low < high:
            setup, load, shard = min(self._offers(leaf), key=lambda offer: (offer[0] + offer[1], offer[2]))
            room = self._capacity - load - setup
            head = bisect_right(sums, sums[low] + room, low, high + 1) - 1
            if head <= low:
                return False
            tail = bisect_left(sums, sums[high] - room + sums[head] - sums[low], head, high)
            self._put(shard, leaf, slice(low, head), setup + sums[head] - sums[low])
            self._put(shard, leaf, slice(tail, high), sums[high] - sums[tail])
            low, high = head, tail
        return True

    def shards(self) -> list[list[int]]:
        shards: list[list[int]] = [[] for _ in self.loads]
        for shard, branch, part in self._pieces:
            pending = [branch]
            while pending:
                branch = pending.pop()
                pending += branch.children
                shards[shard] += branch.units[part]
        return shards


class _Problem:
    def __init__(self, splits: int, work: Sequence[int], needs: Sequence[Needs], cost: Sequence[int]) -> None:
        self._splits, self._work, self._needs, self._cost = splits, work, needs, cost
        self.longest_first = sorted(range(len(work)), key=work.__getitem__, reverse=True)
        setups = sum(map(cost.__getitem__, set[int]().union(*set(needs))))
        self.floor = (sum(work) + setups) // splits
        # Long units are placed one by one. Short ones that need nothing level the shards at the end.
        kinds: dict[tuple[Needs, int], list[int]] = {}
        for unit in self.longest_first:
            kinds.setdefault((needs[unit], unit if work[unit] * 8 > self.floor else -1), []).append(unit)
        self._filler = kinds.pop(((), -1), [])
        self._filler_work = sum(map(work.__getitem__, self._filler))
        self._leaves = [self._leaf(kind[0], units) for kind, units in kinds.items()]
        self.floor = max([self.floor, *(leaf.size - leaf.work + leaf.sums[1] for leaf in self._leaves)])
        self.steps = 0

    def _leaf(self, needs: Needs, units: list[int]) -> _Branch:
        sums = list(accumulate(map(self._work.__getitem__, units), initial=0))
        dearest = tuple(sorted(needs, key=self._cost.__getitem__, reverse=True)[:3])
        size = sums[-1] + sum(map(self._cost.__getitem__, needs))
        return _Branch(size, sums[-1], frozenset(needs), dearest, (), units, sums)

    def tree(self, weight: Sequence[float]) -> list[_Branch]:
        """The top branches, largest first, with heavier set-ups nearer the root."""
        rank = {setup: at for at, setup in enumerate(sorted(range(len(weight)), key=lambda s: -weight[s]))}
        self.steps += len(self._leaves)
        return self._branches([(sorted(map(rank.__getitem__, leaf.needs)), leaf) for leaf in self._leaves], 0)

    def _branches(self, leaves: list[tuple[list[int], _Branch]], depth: int) -> list[_Branch]:
        branches, families = [], dict[int, list[tuple[list[int], _Branch]]]()
        for path, leaf in leaves:
            if depth < min(len(path), 50):
                families.setdefault(path[depth], []).append((path, leaf))
            else:
                branches.append(leaf)
        for family in families.values():
            children = self._branches(family, depth + 1) if len(family) > 1 else [family[0][1]]
            if len(children) == 1 or len(family) == len(leaves):
                branches += children
                continue
            work = sum(child.work for child in children)
            needs = frozenset[int]().union(*(child.needs for child in children))
            size = work + sum(map(self._cost.__getitem__, needs))
            branches.append(_Branch(size, work, needs, children[0].dearest, children))
        return sorted(branches, key=lambda branch: -branch.size)

    def attempt(self, tree: Sequence[_Branch], capacity: int, style: int) -> tuple[int, _Attempt] | None:
        if style & 2:  # what must be divided anyway can fill the gaps that the rest leaves
            tree = sorted(tree, key=lambda branch: branch.size > capacity)
        attempt = _Attempt(self._splits, self._cost, capacity, tight=bool(style & 1))
        fits = all(map(attempt.place, tree))
        self.steps += attempt.steps + 1
        slowest = max(*attempt.loads, (sum(attempt.loads) + self._filler_work) // self._splits)
        return (slowest, attempt) if fits and slowest <= capacity else None

    def levelled(
        self, shards: list[list[int]], loads: Sequence[int], units: Sequence[int]
    ) -> list[list[int]]:
        for unit, shard in zip(
            units, fill_lightest([self._work[unit] for unit in units], loads), strict=True
        ):
            shards[shard].append(unit)
        return shards

    def finished(self, attempt: _Attempt) -> list[list[int]]:
        return self.levelled(attempt.shards(), attempt.loads, self._filler)

    def slowest(self, shards: list[list[int]]) -> int:
        return max(
            sum(map(self._work.__getitem__, units))
            + sum(map(self._cost.__getitem__, set[int]().union(*map(self._needs.__getitem__, units))))
            for units in shards
        )


def pack(splits: int, work: Sequence[int], needs: Sequence[Needs], cost: Sequence[int]) -> list[list[int]]:
    """The units of each shard. Never slower, by these numbers, than longest-first alone."""
    problem = _Problem(splits, work, needs, cost)
    plain = problem.levelled([[] for _ in range(splits)], [0] * splits, problem.longest_first)
    if not any(needs):
        return plain
    chance = random.Random(0)
    best, slowest, tree = None, problem.slowest(plain) + 1, problem.tree(cost)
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
            capacity = min((low + slowest) // 2, low * 2)
    return min([problem.finished(best), plain], key=problem.slowest) if best else plain
