"""Keeps a test's time under both of the ids that pytest-split may look for.

Under `--dist loadgroup`, xdist 3.8 and older add `@group` to an id before pytest-split sees it. Anywhere else
it sees the plain id, by which shardctl knows the test too. A key with the suffix is the plain key's *twin*.
An update works on plain ids, and gives each twin the same time at its end.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from shardctl.durations.measurements import Measurements
from shardctl.durations.setups import LearnedSetup
from shardctl.results.session import Session
from shardctl.results.xdist_groups import GroupSuffixes
from shardctl.suite.ids import without_group
from shardctl.suite.setups import Setup


class Twins:
    def __init__(self, plain_ids: Mapping[str, str]) -> None:
        """`plain_ids` gives the plain id of each twin."""
        self._plain_ids = plain_ids

    @classmethod
    def find(cls, old: Mapping[str, float], measurements: Measurements, folder: Path) -> "Twins":
        """Those of the tests that were measured. Ids count from the `folder`."""
        suffixes = GroupSuffixes(folder)
        plain_ids = {}
        measured: set[str] = set()
        for tests in _tests_by_run(old, measurements):
            found = suffixes.in_run(tests)
            plain_ids.update(found)
            measured.update(tests.difference(found), found.values())
        for key in old.keys() - measured:
            if without_group(key) in measured and suffixes.has_suffix(key):
                plain_ids[key] = without_group(key)
        for session in measurements.ledger.sessions:
            plain_ids.update({twin: without_group(twin) for twin in session.collected.grouped})
        return cls(plain_ids)

    def plain_id(self, key: str) -> str:
        return self._plain_ids.get(key, key)

    def plain_lines(self, lines: Mapping[str, float]) -> dict[str, float]:
        """A twin's time stands in where the plain id has none."""
        plain = {key: seconds for key, seconds in lines.items() if key not in self._plain_ids}
        for twin in sorted(lines.keys() & self._plain_ids.keys()):
            plain.setdefault(self._plain_ids[twin], lines[twin])
        return plain

    def plain_setups(self, setups: Mapping[Setup, LearnedSetup]) -> dict[Setup, LearnedSetup]:
        return {
            setup: learned._replace(tests=sorted(set(map(self.plain_id, learned.tests))))
            for setup, learned in setups.items()
        }

    def plain_session(self, session: Session) -> Session:
        if not self._plain_ids:
            return session
        lanes = [[result._replace(id=self.plain_id(result.id)) for result in lane] for lane in session.lanes]
        return replace(session, lanes=lanes)

    def added_to(
        self, lines: Mapping[str, float], old: Mapping[str, float], confirmed: Collection[str]
    ) -> dict[str, float]:
        """A twin keeps its `old` time unless its test's line has changed, or was `confirmed` by a sample."""
        both = dict(lines)
        for twin, plain in self._plain_ids.items():
            if plain not in lines:
                continue
            both[twin] = lines[plain]
            if twin in old and plain not in confirmed and lines[plain] == old.get(plain):
                both[twin] = old[twin]
        return both


def _tests_by_run(old: Mapping[str, float], measurements: Measurements) -> Iterator[set[str]]:
    """The shards' files of --store-durations are one run. They also repeat the old times."""
    for session in measurements.ledger.sessions:
        yield {result.id for result in session.results}
    yield {key for file in measurements.stored for key in file if file[key] != old.get(key)}
