"""Tells the audit which stages provably do not need a waiver for a test. Any doubt says that they do."""

from contextlib import suppress

from shardctl.config.settings import Stage
from shardctl.errors import ShardctlError
from shardctl.stages.table import StageTable
from shardctl.suite.entries import wanted_entries
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers
from shardctl.waivers.audit.evidence import Sighting
from shardctl.waivers.matching import Waivers


class _StageTests:
    """What a stage holds, by its list or else by its split."""

    def __init__(self, table: StageTable, stage: Stage) -> None:
        project, test_list = table.project, table.test_list(stage)
        #: The names of its tests, or of what contains them.
        self._held: set[str] = set()
        #: Another machine may collect other tests, so a split speaks only for sessions with this digest.
        self._suite_digest: str | None = None
        self.markers = Waivers(project, ())
        if test_list is None or test_list.printed:
            split = table.split(stage)
            self._held = {test.name for test in split.suite.tests}
            self._suite_digest = split.suite_digest
        else:
            self._held = {project.test_name(entry.test) for entry in test_list.entries}
            entries = wanted_entries(project, test_list, [*stage.platforms, stage.name]).values()
            self.markers = Waivers(project, (entry for entry in entries if entry.marker))

    def lacks(self, name: str, suite_digest: str) -> bool:
        if self._suite_digest is not None:
            return suite_digest == self._suite_digest and name not in self._held
        return all(self._held.isdisjoint(containers(spelling)) for spelling in _spellings(name))


def _spellings(name: str) -> list[str]:
    """A list may also name a test from pytest's rootdir, which can be any folder above it."""
    path, separator, inner = name.partition("::")
    parts = path.split("/")
    return ["/".join(parts[start:]) + separator + inner for start in range(len(parts))]


class SparedTests:
    def __init__(self, table: StageTable) -> None:
        self._table = table
        self._stages = {stage.name: stage for stage in table.stages}
        self._tests: dict[str | None, _StageTests | None] = {}

    def is_spared(self, waiver: Entry, name: str, seen: Sighting) -> bool:
        if self.is_left_to_list(waiver, name, seen.stage):
            return True
        tests = self._tests_of(seen.stage)
        return seen.is_only_collected and tests is not None and tests.lacks(name, seen.suite_digest)

    def is_left_to_list(self, waiver: Entry, name: str, stage: str | None) -> bool:
        """Whether a marker in the stage's list wins over the waiver."""
        tests = self._tests_of(stage)
        if tests is None:
            return False
        listed = next(iter(tests.markers.covering(name)), None)
        return tests.markers.winner(waiver, listed) is not waiver

    def _tests_of(self, name: str | None) -> _StageTests | None:
        """None for a stage that is not declared, or cannot be read here."""
        if name not in self._tests:
            self._tests[name] = None
            if name in self._stages:
                with suppress(ShardctlError):
                    self._tests[name] = _StageTests(self._table, self._stages[name])
        return self._tests[name]
