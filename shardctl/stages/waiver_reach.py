"""Finds what waivers cover, and so which of them have passed everywhere.

Results show only what ran. To know that nothing was left out, the audit needs each waiver's reach: the tests
under it, and the platforms that run each. The stages tell that for the waivers whose tests they run. For the
others, pytest's collection gives the tests, and the configuration gives the platforms. A waiver whose reach
is not wholly known stays.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.stages.locate import Locator
from shardctl.stages.spared import SparedTests
from shardctl.stages.table import StageTable
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers
from shardctl.suite.tests import Suite
from shardctl.suite.whole import existing_names, whole_suite
from shardctl.waivers.audit.evidence import Tags
from shardctl.waivers.audit.trials import Trials
from shardctl.waivers.inner import InnerWaivers
from shardctl.waivers.matching import Waivers


class PassedWaivers(NamedTuple):
    waivers: set[Entry]
    #: Why others that were tried must stay.
    notes: list[str]


def passed_everywhere(project: Project, trials: Trials, min_runs: int) -> PassedWaivers:
    """The waivers whose every test has passed often enough on every platform."""
    passed = set()
    notes = []
    table = StageTable(project)
    spared = SparedTests(table)
    for waiver, reach in _ReachFinder(table, trials, spared).find().items():
        if reach.why_incomplete is not None:
            why = f"its tests are not all known: {reach.why_incomplete}"
            notes.append(f"{waiver.subject} has not failed, but {why}")
        elif missing := trials.missing_evidence(waiver, reach.tests, min_runs, spared.is_spared):
            notes.append(f"{waiver.subject} has not failed, but {missing}")
        else:
            passed.add(waiver)
    for waiver, file in trials.failed_despite_passes().items():
        notes.append(f"{waiver.subject} has passed, but it failed in {file}")
    return PassedWaivers(passed, notes)


@dataclass
class _Reach:
    #: Each test under the waiver, with the platforms on which it must have passed.
    tests: dict[str, set[Tags]] = field(default_factory=dict)
    #: Why there may be more tests than these.
    why_incomplete: str | None = None


class _ReachFinder:
    """Finds the reach of all candidates together, in one pass over each stage and one over the suite."""

    def __init__(self, table: StageTable, trials: Trials, spared: SparedTests) -> None:
        self._table = table
        self._project = table.project
        self._spared = spared
        self._trials = trials
        self._tree = source_tree(table.project)
        self._reaches = {waiver: _Reach() for waiver in trials.candidates()}

    def find(self) -> dict[Entry, _Reach]:
        if not self._reaches:
            return {}
        try:
            if self._table.stages:
                self._add_from_stages(self._table)
            self._add_single_tests()
            self._add_from_collection()
        except ShardctlError as error:
            for waiver in self._without_tests():
                self._reaches[waiver].why_incomplete = str(error).splitlines()[0]
        for waiver, reach in self._reaches.items():
            name = self._project.test_name(waiver.test)
            if "::" not in name and self._tree.gaps.may_hide(name):
                reach.why_incomplete = f"this checkout lacks some of {name}"
            elif not reach.tests and reach.why_incomplete is None:
                reach.why_incomplete = "pytest collects none of them here"
        return self._reaches

    def _without_tests(self) -> list[Entry]:
        return [waiver for waiver, reach in self._reaches.items() if not reach.tests]

    def _add_from_stages(self, table: StageTable) -> None:
        waivers = Waivers(self._project, self._reaches)
        tags_of_any_machine = table.names.unclaimed_tags()
        places = Locator(table).of_waivers(waivers.entries)
        inner = InnerWaivers(waivers)
        for place in places:
            stage = table.names.find(place.stage).stage
            possible_tags = {*tags_of_any_machine, *stage.platforms, stage.name, place.shard}
            if place.shard == stage.name:
                possible_tags.update(stage.shards)
            if place.inner:
                for waiver in inner.applying(place.inner, possible_tags):
                    self._reaches[waiver].why_incomplete = f"no result shows what ran inside {place.test}"
                continue
            for waiver in waivers.covering(place.test):
                is_left_to_list = self._spared.is_left_to_list(waiver, place.test, stage.name)
                if waiver.applies_on(possible_tags) and not is_left_to_list:
                    platform = frozenset(_own_tag_or(waiver, stage.platforms))
                    self._reaches[waiver].tests.setdefault(place.test, set()).add(platform)
        for name in dict.fromkeys(place.stage for place in places):
            self._note_skipped_files(waivers, table.split(table.names.find(name).stage).suite)

    def _add_single_tests(self) -> None:
        """A waiver that names one test, which the results show, needs no collection."""
        for waiver in self._without_tests():
            name = self._project.test_name(waiver.test)
            if name in self._trials.seen_names(waiver) and not self._tree.may_be_wide(name):
                self._add_on_declared_platforms(waiver, name)

    def _add_from_collection(self) -> None:
        waivers = Waivers(self._project, self._without_tests())
        if not waivers.entries:
            return
        suite = whole_suite(self._project)
        for name in existing_names(suite):
            for waiver in waivers.covering(name):
                self._add_on_declared_platforms(waiver, name)
        self._note_skipped_files(waivers, suite)
        for waiver in waivers.entries:
            reach = self._reaches[waiver]
            if reach.why_incomplete is None and (unseen := self._never_collected(waiver, suite)):
                reach.why_incomplete = f"only other machines may collect {unseen}"

    def _add_on_declared_platforms(self, waiver: Entry, name: str) -> None:
        tags = _own_tag_or(waiver, self._project.settings.platforms)
        self._reaches[waiver].tests[name] = {frozenset([tag]) for tag in tags}

    def _note_skipped_files(self, waivers: Waivers, suite: Suite) -> None:
        for path in suite.skipped_files:
            for waiver in waivers.covering(path):
                self._reaches[waiver].why_incomplete = f"{path} skips itself here"

    def _never_collected(self, waiver: Entry, suite: Suite) -> str | None:
        """A test or file that the source shows, but that no machine in the results, nor this, collected."""
        known: set[str] = set()
        for name in (*self._reaches[waiver].tests, *self._trials.seen_names(waiver)):
            known.update(containers(name))
        for name in self._tree.optional_tests(self._project.test_name(waiver.test)):
            if name not in known and name not in (suite.files or ()):
                return name
        return None


def _own_tag_or(waiver: Entry, tags: Collection[str]) -> Collection[str]:
    """A waiver for one platform needs passes on that platform alone."""
    if waiver.platform:
        return [waiver.platform]
    return tags
