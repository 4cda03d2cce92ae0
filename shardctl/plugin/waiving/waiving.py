"""Marks waived tests, after the split, so that a waiver never changes a shard.

A test's waiver comes from the waivers file or, failing that, from the marker on its line of a test list.
--shardctl-run-waived and --shardctl-run-bug lift waivers: the test then runs as if it had none.

A project's conftest may apply the file itself, which shardctl.yaml says with `waives-file-option`. The plugin
then marks and lifts nothing from it, and only notes for the results which waiver each test had. A file that
is given with --shardctl-waives-file is always the plugin's to apply.
"""

import functools
from collections.abc import Generator, Mapping
from typing import NamedTuple

import pytest

from shardctl.errors import count
from shardctl.files import relative, shown
from shardctl.plugin import internals
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.waiving.imports import WaivedImports
from shardctl.plugin.waiving.subtests import ExpectedSubtestFailures
from shardctl.plugin.waiving.summary import (
    Applied,
    Effect,
    dead_waiver_warnings,
    tally_lines,
    waived_file_lines,
)
from shardctl.suite.grammar import WAIVED_REASON, Entry, Marker
from shardctl.waivers.matching import Waivers, waivers_of


class ItemWaiver(NamedTuple):
    """The fields of `results.result.UsedWaiver`, which only a run that writes results loads."""

    bug: str
    is_lifted: bool = False
    file: str = ""


#: Where an item holds its waiver, for the record and the JUnit XML.
WAIVED = pytest.StashKey[ItemWaiver]()

_EFFECTS: dict[Marker | None, Effect] = {
    Marker.SKIP: Effect.SKIPPED,
    Marker.XFAIL: Effect.EXPECTED_TO_FAIL,
    Marker.UNSTABLE: Effect.ALLOWED_TO_FAIL,
}
_XFAIL_EFFECTS = (Effect.EXPECTED_TO_FAIL, Effect.ALLOWED_TO_FAIL)


@functools.cache
def _pytest_marker(applied: Applied) -> pytest.MarkDecorator:
    reason = WAIVED_REASON + applied.bug
    if applied.effect is Effect.SKIPPED:
        return pytest.mark.skip(reason=reason)
    if applied.effect is Effect.EXPECTED_TO_FAIL:
        return pytest.mark.xfail(reason=reason)
    return pytest.mark.xfail(reason=reason, strict=False)


class Waiving:
    def __init__(
        self, selector: ShardSelector, options: PluginOptions, tags: frozenset[str], writes_results: bool
    ) -> None:
        """
        tags: this run's platform tags, such as H100, which choose among the waivers.
        writes_results: whether a record or JUnit XML is written, which says what waiver each test had.
        """
        project = selector.project
        self._selector = selector
        self._tags = tags
        self._file = relative(project.waives_file, project.root)
        #: The waivers to apply, and those only to note, since a conftest applies them.
        self._waivers = Waivers(project, ())
        self._left_to_conftest = Waivers(project, ())
        if project.waives_file_is_named or not project.settings.pytest.waives_option:
            self._waivers = waivers_of(project)
        elif writes_results:
            self._left_to_conftest = waivers_of(project)
        self._lifts_all = options.run_waived
        self._lifted_bugs = [self._waivers.bugs.parse(text) for text in options.run_bug]
        #: Both are filled in when collection ends. The first also has other shards' tests.
        self.lifted_tests: list[str] = []
        self.summary: list[str] = []
        imports = WaivedImports(selector.inventory, self._skipping_bug)
        selector.config.pluginmanager.register(imports, WaivedImports.NAME)

    @property
    def waived_files(self) -> dict[str, str]:
        """As `Selection.waived_files`."""
        return dict.fromkeys(self._selector.inventory.waived_files, self._file)

    def _skipping_bug(self, name: str) -> str | None:
        waivers = waivers_of(self._selector.project)
        waiver = waivers.find(name, self._tags)
        if waiver and waiver.skips and not self._is_lifted(waiver):
            return waivers.bugs.label(waiver)
        return None

    def pytest_report_header(self) -> str | None:
        if not self._waivers.entries:
            return None
        active = sum(entry.applies_on(self._tags) for entry in self._waivers.entries)
        line = f"shardctl: {count(active, 'waiver')}"
        if self._tags:
            line += f" on {', '.join(sorted(self._tags))}"
        return f"{line} from {shown(self._selector.project.waives_file)}"

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        inventory = self._selector.inventory
        names = self._collected_names()
        applied = []
        for item in session.items:
            # A hook may have added the item after collection.
            name = names.get(id(item)) or inventory.name(item, inventory.id_now(item))
            if waiver := self._apply(item, name):
                applied.append(waiver)
        if any(waiver.effect in _XFAIL_EFFECTS for waiver in applied):
            # These two refuse to start if pytest lacks the private names that subtests need.
            internals.check_xfails(session.config)
            internals.check_subtests()
            session.config.pluginmanager.register(ExpectedSubtestFailures(), "shardctl-subtests")
        self.lifted_tests = self._lifted_among(names)
        self.summary = [
            *tally_lines(applied),
            *waived_file_lines(inventory),
            *dead_waiver_warnings(self._waivers, self._tags, inventory, names.values()),
            *self._unknown_bug_warnings(),
        ]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        """pytest crashes on a skip mark of an item without a line number, but not on a raised skip."""
        try:
            return (yield)
        except pytest.skip.Exception as skipped:
            _, line, _ = item.location
            if WAIVED in item.stash and line is None:
                raise pytest.skip.Exception(str(skipped.msg)) from None
            raise

    def _collected_names(self) -> dict[int, str]:
        """What waivers call each collected item: its node id, but from the project's base folder.

        The keys are Python's `id(item)`, since a hook may yet change a node id.
        """
        selector = self._selector
        inventory = selector.inventory
        if selector.config.rootpath == inventory.base:  # then names and ids are the same
            return {id(item): selector.id_of(item) for item in inventory.items}
        return {id(item): selector.name_of(item) for item in inventory.items}

    def _apply(self, item: pytest.Item, name: str) -> Applied | None:
        if waiver := self._waivers.find(name, self._tags):
            return self._waive(item, waiver, self._file)
        entry = self._selector.entry_of(item)
        if entry and entry.marker:
            return self._waive(item, entry, file="")  # a list's marker is in no waivers file
        if self._left_to_conftest.entries and (waiver := self._left_to_conftest.find(name, self._tags)):
            item.stash[WAIVED] = ItemWaiver(self._left_to_conftest.bugs.label(waiver), file=self._file)
        return None

    def _waive(self, item: pytest.Item, waiver: Entry, file: str) -> Applied:
        bug = self._waivers.bugs.label(waiver)
        is_lifted = self._is_lifted(waiver)
        item.stash[WAIVED] = ItemWaiver(bug, is_lifted, file)
        if is_lifted:
            return Applied(bug, Effect.LIFTED)
        applied = Applied(bug, _EFFECTS[waiver.marker])
        item.add_marker(_pytest_marker(applied), append=False)  # so that it wins over the test's own marks
        return applied

    def _is_lifted(self, waiver: Entry) -> bool:
        return self._lifts_all or any(bug.same(self._waivers.bugs.of(waiver)) for bug in self._lifted_bugs)

    def _lifted_among(self, names: Mapping[int, str]) -> list[str]:
        """The ids of the collected tests whose waivers are lifted."""
        if not (self._lifts_all or self._lifted_bugs):
            return []
        lifted = []
        for item in self._selector.inventory.items:
            waiver = self._waivers.find(names[id(item)], self._tags)
            if waiver and self._is_lifted(waiver):
                lifted.append(self._selector.id_of(item))
        return lifted

    def _unknown_bug_warnings(self) -> list[str]:
        waivers = self._waivers
        unknown = [bug for bug in self._lifted_bugs if not waivers.bugs.held_by(bug, waivers.entries)]
        return [f"warning: no waiver names the bug {bug.text}" for bug in unknown]
