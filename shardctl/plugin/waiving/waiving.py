"""Marks waived tests, after the split, so that a waiver never changes a shard.

A test's waiver comes from the waivers file or from a marker in a test list, whichever is narrower.
--shardctl-run-waived and --shardctl-run-bug lift waivers: the test then runs as if it had none.

A project's conftest may apply the file itself, which shardctl.yaml says with `waives-file-option`. A run
without any of shardctl's options is then left to it. For the others, see `conftest_waivers`.
"""

import functools
import os
from collections.abc import Generator, Iterable, Mapping
from typing import NamedTuple

import pytest

from shardctl.errors import count
from shardctl.files import shown
from shardctl.plugin import internals
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.waiving.conftest_waivers import remove_conftests_mark, settle_source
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
from shardctl.suite.ids import path_of, rebase
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.inner import InnerWaivers
from shardctl.waivers.matching import waivers_of


class ItemWaiver(NamedTuple):
    """The fields of `results.result.UsedWaiver`, which only a run that writes results loads."""

    bug: str
    is_lifted: bool = False
    file: str = ""
    inside: tuple[str, ...] = ()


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
    def __init__(self, selector: ShardSelector, options: PluginOptions, tags: frozenset[str]) -> None:
        """`tags` are this run's platform tags, such as H100, which choose among the waivers."""
        project = selector.project
        self._selector = selector
        self._bugs = Bugs(project)
        self._lifts_all = options.run_waived
        self._lifted_bugs = [self._bugs.parse(text) for text in options.run_bug]
        self._source = settle_source(selector.config, project, tags, options.any_given, self._is_lifted)
        if self._source.is_inner_run:  # the outer run has lifted them
            self._lifted_bugs = []
        #: Both are filled in when collection ends. The first also has other shards' tests.
        self.lifted_tests: list[str] = []
        self.summary: list[str] = []

    @property
    def waived_files(self) -> dict[str, str]:
        """As `Selection.waived_files`."""
        return dict.fromkeys(self._selector.inventory.waived_files, self._source.file)

    def skipping_bug(self, name: str) -> str | None:
        waivers = self._source.waivers
        if self._source.is_left_to_conftest:  # which never sees a file that cannot be imported
            waivers = waivers_of(self._selector.project)
        waiver = waivers.find(name, self._source.tags)
        if waiver and waiver.skips and not self._is_lifted(waiver):
            return waivers.bugs.label(waiver)
        return None

    def pytest_report_header(self) -> str | None:
        if not self._source.waivers.entries:
            return None
        active = sum(entry.applies_on(self._source.tags) for entry in self._source.waivers.entries)
        line = f"shardctl: {count(active, 'waiver')}"
        if self._source.tags:
            line += f" on {', '.join(sorted(self._source.tags))}"
        return f"{line} from {self._shown_file}"

    @property
    def _shown_file(self) -> str:
        return shown(os.path.normpath(self._selector.project.root / self._source.file))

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
        if self._source.reaches_inside:
            self._note_inner_waivers(session.items, names)
        self.lifted_tests = self._lifted_among(names)
        self.summary = [
            *tally_lines(applied),
            *waived_file_lines(inventory),
            *dead_waiver_warnings(
                self._source.waivers, self._shown_file, self._source.tags, inventory, names.values()
            ),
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
        ids_are_names = selector.config.rootpath == inventory.base
        names = {}
        for item in inventory.items:
            name = selector.id_of(item)
            # A hook may have put a prefix before the id of another shard's test.
            if not (ids_are_names and path_of(name) in inventory.files):
                name = selector.name_of(item)
            names[id(item)] = name
        return names

    def _apply(self, item: pytest.Item, name: str) -> Applied | None:
        in_file = self._source.waivers.find(name, self._source.tags)
        listed = self._selector.entry_of(item) or self._source.in_conftests_list.get(name)
        waiver = self._source.waivers.winner(in_file, listed)
        if waiver is None:
            return None
        if waiver is in_file:
            return self._waive(item, waiver, self._source.file)
        if in_file:
            remove_conftests_mark(item, self._bugs.label(in_file))
        return self._waive(item, waiver, file="")  # a list's marker is in no waivers file

    def _waive(self, item: pytest.Item, waiver: Entry, file: str) -> Applied:
        bug = self._bugs.label(waiver)
        is_lifted = self._is_lifted(waiver)
        item.stash[WAIVED] = ItemWaiver(bug, is_lifted, file)
        if is_lifted:
            remove_conftests_mark(item, bug)
            return Applied(bug, Effect.LIFTED)
        applied = Applied(bug, _EFFECTS[waiver.marker])
        item.add_marker(_pytest_marker(applied), append=False)  # so that it wins over the test's own marks
        return applied

    def _is_lifted(self, waiver: Entry) -> bool:
        return self._lifts_all or any(bug.same(self._bugs.of(waiver)) for bug in self._lifted_bugs)

    def _note_inner_waivers(self, items: list[pytest.Item], names: Mapping[int, str]) -> None:
        """A mapped entry's pass holds only while the tests that were waived inside it still are."""
        inner = self._inner_waivers(names.values())
        for item in items:
            waivers = inner.get(names.get(id(item), ""))
            if not waivers:
                continue
            inside = tuple(waiver.test for waiver in waivers)
            own = item.stash.get(WAIVED, None)
            if own is None:
                item.stash[WAIVED] = ItemWaiver(
                    self._bugs.label(waivers[0]), file=self._source.file, inside=inside
                )
            elif own.is_lifted:
                item.stash[WAIVED] = own._replace(file=self._source.file, inside=inside)

    def _inner_waivers(self, test_names: Iterable[str]) -> dict[str, list[Entry]]:
        """By the name of each mapped entry, the waivers that apply inside it."""
        inner: dict[str, list[Entry]] = {}
        for name, entries in InnerWaivers(self._source.waivers).entries_around(test_names).items():
            waiver = self._source.waivers.find(name, self._source.tags)
            if waiver and not self._is_lifted(waiver):
                for entry in entries:
                    inner.setdefault(entry, []).append(waiver)
        return inner

    def _lifted_among(self, names: Mapping[int, str]) -> list[str]:
        """The ids of the collected tests whose waivers are lifted."""
        if not (self._lifts_all or self._lifted_bugs):
            return []
        lifted = []
        for item in self._selector.inventory.items:
            waiver = self._source.waivers.find(names[id(item)], self._source.tags)
            if waiver and self._is_lifted(waiver):
                lifted.append(self._id_without_prefix(item, names[id(item)]))
        return lifted

    def _id_without_prefix(self, item: pytest.Item, name: str) -> str:
        selector = self._selector
        test_id = selector.id_of(item)
        plain_id = rebase(name, selector.inventory.base, selector.config.rootpath)
        if test_id.endswith(f"/{plain_id}"):
            return plain_id
        return test_id

    def _unknown_bug_warnings(self) -> list[str]:
        known = [
            *self._source.waivers.entries,
            *self._selector.list_waivers,
            *self._source.in_conftests_list.values(),
        ]
        unknown = [bug for bug in self._lifted_bugs if not self._bugs.held_by(bug, known)]
        return [f"warning: no waiver names the bug {bug.text}" for bug in unknown]


def register_waiving(selector: ShardSelector, options: PluginOptions, tags: frozenset[str]) -> Waiving:
    """Register the plugins that apply waivers: one to files that cannot be imported, and one to tests."""
    waiving = Waiving(selector, options, tags)
    plugins = selector.config.pluginmanager
    imports = WaivedImports(selector.inventory, waiving.skipping_bug, options.unknown_file)
    plugins.register(imports, WaivedImports.NAME)
    plugins.register(waiving, "shardctl-waiving")
    return waiving
