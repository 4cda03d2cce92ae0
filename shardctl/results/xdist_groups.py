"""Tells the `@group` that xdist 3.8 and older add to an id from an `@` that is the id's own.

Results do not always say whether xdist ran them, so this goes by the test's file. Where a collection, a plan
or a record can answer, that comes first.
"""

from collections import Counter
from collections.abc import Collection
from functools import cache
from pathlib import Path

from shardctl.suite.ids import function_of, path_of, without_group


class GroupSuffixes:
    def __init__(self, folder: Path) -> None:
        """Ids count from the `folder`."""
        self._folder = folder
        self._source = cache(self._read)

    def has_suffix(self, test: str) -> bool:
        """Python's names hold no `@`, unless code generates them. Other collectors' names may."""
        plain = without_group(test)
        if plain == test or not path_of(test).endswith(".py"):
            return False
        source = self._source(path_of(test))
        if source is None or plain.endswith("]"):
            return True
        return "xdist_group" in source or f"def {function_of(plain).rpartition('::')[2]}(" in source

    def in_run(self, tests: Collection[str]) -> dict[str, str]:
        """The plain id of each test that has a suffix. One run never has a test under two ids."""
        if not any("@" in test for test in tests):
            return {}
        spellings = Counter(map(without_group, set(tests)))
        plain_ids = {test: without_group(test) for test in tests if self.has_suffix(test)}
        return {test: plain for test, plain in plain_ids.items() if spellings[plain] == 1}

    def _read(self, path: str) -> str | None:
        try:
            return (self._folder / path).read_bytes().decode(errors="replace")
        except (OSError, ValueError):
            return None
