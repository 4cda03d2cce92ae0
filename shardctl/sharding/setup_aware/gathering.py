"""Brings a file's tests, and a function's cases, together in one shard where that costs next to nothing.

Packing scatters them, since by the numbers it makes no difference. But tests often share what no fixture
reveals, such as a cache that the first of them fills, and even a quick import takes some time.

Units that need the same set-ups are *alike*. Dealing those again among the shards that have them changes no
shard's set-ups. Whole files are dealt first. The others are cut into a few stretches that fill the gaps:

    packed      a1 a3 b2 c1      a2 b1 b3 c2
    gathered    a1 a2 a3 c1      b1 b2 b3 c2

If no way of dealing them fits, they stay as they were packed.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shardctl.sharding.setup_aware.terms import SetupNumbers
from shardctl.sharding.setup_aware.units import Shares, Units
from shardctl.suite.ids import function_of, path_of

#: How much longer the slowest shard may get, as a share of its time. The larger must save a cut.
_SLACKS = (0.002, 0.01)


class _Way(NamedTuple):
    keeps_functions_whole: bool
    #: A unit stays where it is if it takes more than this share of the slowest shard. Long ones fit badly.
    longest_to_move: float


#: From the best to the likeliest to fit.
_WAYS = (
    _Way(keeps_functions_whole=True, longest_to_move=1),
    _Way(keeps_functions_whole=False, longest_to_move=1),
    _Way(keeps_functions_whole=False, longest_to_move=0.1),
    _Way(keeps_functions_whole=False, longest_to_move=0.01),
)


class _Piece(NamedTuple):
    """Units that go to one shard."""

    units: Sequence[int]
    work: int


class _File(NamedTuple):
    pieces: list[_Piece]
    work: int


def gathered(shares: Shares, units: Units, ids: Sequence[str]) -> Shares:
    """`ids` has a test of each unit."""
    gathering = _Gathering(shares, units, ids)
    alike: dict[SetupNumbers, list[int]] = defaultdict(list)
    for unit, needs in enumerate(units.needs):
        alike[needs].append(unit)
    for some in alike.values():
        if len(some) > 1:
            gathering.deal_again(some)
    return gathering.shares()


class _Gathering:
    def __init__(self, shares: Shares, units: Units, ids: Sequence[str]) -> None:
        self._units = units
        self._ids = ids
        self._loads = [units.time_of(share) for share in shares]
        self._slowest = max(self._loads)
        self._shard_of = [0] * len(ids)
        for shard, share in enumerate(shares):
            for unit in share:
                self._shard_of[unit] = shard

    def shares(self) -> Shares:
        shares: Shares = [[] for _ in self._loads]
        for unit, shard in enumerate(self._shard_of):
            shares[shard].append(unit)
        return shares

    def deal_again(self, alike: Sequence[int]) -> None:
        shards = sorted({self._shard_of[unit] for unit in alike})
        if len(shards) == 1:
            return
        for way in _WAYS:
            if deals := self._deals_that_fit(alike, shards, way):
                self._accept(min(deals, key=lambda deal: deal.cuts))
                return

    def _deals_that_fit(self, alike: Sequence[int], shards: Sequence[int], way: _Way) -> list["_Deal"]:
        work = self._units.work
        moving = [unit for unit in alike if work[unit] <= way.longest_to_move * self._slowest]
        other_loads = {shard: self._loads[shard] for shard in shards}
        for unit in moving:
            other_loads[self._shard_of[unit]] -= work[unit]
        files = sorted(self._files(moving, way), key=lambda file: file.work, reverse=True)
        deals = [_Deal(other_loads, limit=int(self._slowest * (1 + slack))) for slack in _SLACKS]
        return [deal for deal in deals if deal.place_all(files)]

    def _files(self, units: Iterable[int], way: _Way) -> Iterator[_File]:
        by_file: dict[str, dict[str | int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for unit in units:
            test = self._ids[unit]
            piece = function_of(test) if way.keeps_functions_whole else unit
            by_file[path_of(test)][piece].append(unit)
        for by_piece in by_file.values():
            pieces = [_Piece(own, self._units.work_of(own)) for own in by_piece.values()]
            yield _File(pieces, sum(piece.work for piece in pieces))

    def _accept(self, deal: "_Deal") -> None:
        for shard, pieces in deal.pieces.items():
            self._loads[shard] = deal.loads[shard]
            for piece in pieces:
                for unit in piece.units:
                    self._shard_of[unit] = shard


class _Deal:
    """One try at giving files to shards, none of which may exceed a limit."""

    def __init__(self, loads: dict[int, int], limit: int) -> None:
        self.loads = dict(loads)
        self.pieces: dict[int, list[_Piece]] = {shard: [] for shard in loads}
        #: How often a file goes on in another shard.
        self.cuts = 0
        self._limit = limit

    def place_all(self, largest_first: Iterable[_File]) -> bool:
        """Whether they all fit."""
        too_large = []
        for file in largest_first:
            shard = self._lightest()
            if self._fits(shard, file.work):
                self.pieces[shard] += file.pieces
                self.loads[shard] += file.work
            else:
                too_large.append(file)
        return all(self._cut(file) for file in too_large)

    def _cut(self, file: _File) -> bool:
        """The lightest shard takes pieces in their order until it is full, and then the next does."""
        shard = self._lightest()
        for piece in file.pieces:
            if not self._fits(shard, piece.work):
                shard = self._lightest()
                self.cuts += 1
            if not self._fits(shard, piece.work):
                return False
            self.pieces[shard].append(piece)
            self.loads[shard] += piece.work
        return True

    def _lightest(self) -> int:
        return min(self.loads, key=self.loads.__getitem__)

    def _fits(self, shard: int, work: int) -> bool:
        return self.loads[shard] + work <= self._limit
