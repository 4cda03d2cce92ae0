"""Finds where open branches collide with each other.

1. Leave out the changes that the base has already. They are no longer a branch's own.
2. Pair the branches that change the same test, or one that contains it. No others can collide, and
   comparing every pair of hundreds of branches would be slow.
3. In each pair, find the changes that clash: those to the same key, and those that cross (see `crossings`).
4. Drop a clash if the two did not make the changes independently, as when one is stacked on the other.
5. Join the clashes of one kind over one key. If `a`, `b` and `c` each waive `t.py::x` under another bug, that
   is one collision with three parties, and not three collisions.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers
from shardctl.waivers.branches.changes import WaiverKey
from shardctl.waivers.branches.collisions import Collision, CollisionKind, kind_of_collision
from shardctl.waivers.branches.crossings import crossings
from shardctl.waivers.branches.open_branches import OpenBranch, OpenBranches


class _Party(NamedTuple):
    """A branch, and the key of one of its changes."""

    branch: OpenBranch
    key: WaiverKey

    @property
    def new_waivers(self) -> list[Entry]:
        return self.branch.changes[self.key].new


class _Clash(NamedTuple):
    """A collision of just two changes."""

    kind: CollisionKind
    one: _Party
    other: _Party


class BetweenBranches:
    def __init__(self, branches: OpenBranches, named: Collection[str]) -> None:
        """If any branches are `named`, only their collisions count."""
        self._branches = branches
        self._versions = branches.versions
        self._named = named

    def collisions(self, branches: Sequence[OpenBranch]) -> Iterator[Collision]:
        groups: dict[tuple[CollisionKind, WaiverKey], list[_Clash]] = {}
        for clash in self._clashes([self._with_own_changes(branch) for branch in branches]):
            if self._are_independent(clash.one, clash.other):
                groups.setdefault((clash.kind, clash.one.key), []).append(clash)
        for group in groups.values():
            yield self._joined(group)

    def _with_own_changes(self, branch: OpenBranch) -> OpenBranch:
        own = {}
        for key, change in branch.changes.items():
            if not self._versions.has_terms(self._branches.base_version, key, change.new):
                own[key] = change
        return branch._replace(changes=own)

    def _clashes(self, branches: Sequence[OpenBranch]) -> Iterator[_Clash]:
        for first, second in _pairs_to_compare(branches):
            one = branches[first]
            other = branches[second]
            if not self._is_of_interest(one, other):
                continue
            if first < second:  # a pair that shares a key comes up in both orders
                for key in sorted(one.changes.keys() & other.changes.keys(), key=str):
                    kind = kind_of_collision(self._versions, one.changes[key], other.changes[key])
                    yield _Clash(kind, _Party(one, key), _Party(other, key))
            for crossing in crossings(self._versions.bugs, one.changes, other.changes):
                yield _Clash(crossing.kind, _Party(one, crossing.removed), _Party(other, crossing.other))

    def _is_of_interest(self, one: OpenBranch, other: OpenBranch) -> bool:
        if self._named and one.name not in self._named and other.name not in self._named:
            return False
        return not self._is_remote_copy(one, other) and not self._is_remote_copy(other, one)

    def _is_remote_copy(self, copy: OpenBranch, local: OpenBranch) -> bool:
        """As `origin/fix` is of `fix`."""
        without_remote = self._branches.repository.without_remote
        return without_remote(copy.name) == local.name == without_remote(local.name)

    def _are_independent(self, one: _Party, other: _Party) -> bool:
        """They are not if either change was there when the branches parted, for then both have seen it."""
        if one.branch.commits.isdisjoint(other.branch.commits):
            return True
        parting = self._branches.repository.fork_point(one.branch.tip, other.branch.tip)
        shared = self._branches.version_at(parting)
        return not any(
            self._versions.has_terms(shared, party.key, party.new_waivers) for party in (one, other)
        )

    def _joined(self, clashes: Sequence[_Clash]) -> Collision:
        """One collision, with each party once."""
        parties = {}
        for clash in clashes:
            for party in (clash.one, clash.other):
                parties[party.branch.name, party.key] = party
        changes = [self._branches.describe(party.branch, party.key) for party in parties.values()]
        return Collision.of(clashes[0].kind, changes)


def _pairs_to_compare(branches: Sequence[OpenBranch]) -> list[tuple[int, int]]:
    """Pairs of indexes, where the second branch changes a test of the first, or what contains it."""
    changers_of_name: dict[str, list[int]] = {}
    for index, branch in enumerate(branches):
        for key in branch.changes:
            changers_of_name.setdefault(key.name, []).append(index)
    pairs: set[tuple[int, int]] = set()
    for name, changers in changers_of_name.items():
        for container in containers(name):
            pairs.update(product(changers, changers_of_name.get(container, ())))
    return sorted((first, second) for first, second in pairs if first != second)
