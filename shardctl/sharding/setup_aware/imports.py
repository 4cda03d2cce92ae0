"""What a process pays to import test files, and the packages that they need.

An import is a set-up that nothing ends, so the order of tests makes no difference to it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from shardctl.sharding.setup_aware.terms import MICROSECONDS_PER_SECOND, SetupNumbers, microseconds
from shardctl.sharding.setup_aware.units import Units
from shardctl.suite.ids import path_of
from shardctl.suite.setups import LearnedImport


class Imports:
    """An import is a position in `_prices`. Tests are ids here."""

    def __init__(self, learned: Mapping[str, LearnedImport]) -> None:
        self._prices: list[int] = []
        self._by_file: dict[str, SetupNumbers] = defaultdict(tuple)
        for number, name in enumerate(sorted(learned)):
            self._prices.append(microseconds(learned[name].seconds))
            for file in learned[name].files:
                self._by_file[file] += (number,)

    def seconds_for(self, tests: Iterable[str]) -> float:
        if not self._prices:
            return 0.0
        numbers = {number for file in set(map(path_of, tests)) for number in self._by_file[file]}
        return sum(self._prices[number] for number in numbers) / MICROSECONDS_PER_SECOND

    def added_to(self, singles: Units, tests: Iterable[str]) -> Units:
        """Takes units of one test each, and gives them with their imports among their set-ups."""
        if not self._prices:
            return singles
        first = len(singles.prices)
        by_file = {file: tuple(first + number for number in own) for file, own in self._by_file.items()}
        needs = [own + by_file.get(path_of(test), ()) for own, test in zip(singles.needs, tests, strict=True)]
        return Units(singles.work, needs, [*singles.prices, *self._prices])
