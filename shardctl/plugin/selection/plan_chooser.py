"""Runs one shard of a plan in place of pytest-split, and refuses if the suite has changed.

A test that the plan never saw must be noticed, so every file that could hold one is imported. Only under
setup_aware are another shard's files left to that shard, and only while the source is the plan's.
"""

from collections.abc import Generator, Mapping

import pytest

from shardctl.checkout.source import checkout_of
from shardctl.config.project import Project
from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError, some
from shardctl.plugin.internals import PytestOptions, RunSplit, is_controller
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.selection.chooser import Chooser, Chosen, Pinned, keep_only
from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.plugin.selection.order_of_hooks import order_of_hooks
from shardctl.plugin.selection.stand_in import stand_ins
from shardctl.sharding.agreement import Agreement
from shardctl.sharding.plan import load_plan
from shardctl.sharding.split import Split
from shardctl.suite.existence.definitions import conditional_tests
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers, path_of
from shardctl.suite.side_effects import has_side_effects


def _load(config: pytest.Config, project: Project, path: str, options: PluginOptions) -> Split:
    """The plan's split, which must agree with the rest of the command."""
    others = PytestOptions(config)
    others.check_durations()
    if not others.is_split:
        raise ShardctlError(
            "--shardctl-plan needs --splits and --group. `shardctl command --plan` adds them."
        )
    agreement = Agreement()
    agreement.splits.require("pytest's options", others.splits)
    agreement.group.require("pytest's options", others.group)
    split = load_plan(project, path, config.invocation_params.dir, agreement)
    if options.expect and options.expect.split not in ("", split.digest):
        raise ShardctlError(f"{path} has been replaced since this command was made. Make the command again.")
    return split


class PlanChooser(Chooser):
    def __init__(self, inventory: Inventory, project: Project, path: str, options: PluginOptions) -> None:
        split = _load(inventory.config, project, path, options)
        keeps_order = split.algorithm is Algorithm.SETUP_AWARE or split.suite.has_imposed_order
        self.pinned = Pinned(split.digest, split.suite_digest, keeps_order)
        self.may_have_list = split.suite.is_from_list
        self._inventory = inventory
        self._path = path
        self._split = split
        self._own_tests = split.assigned(PytestOptions(inventory.config).group)
        self._own_files = {path_of(test.name) for test in self._own_tests}
        self._planned_files = {path_of(test.name) for test in split.suite.tests}
        #: A plan that was made from a list covers only the list's single tests and its scopes.
        self._is_from_list = split.suite.is_from_list
        self._scopes = set(split.suite.scopes)
        self._scope_paths = {path_of(scope) for scope in self._scopes}
        self._may_leave_files = False
        if split.algorithm is Algorithm.SETUP_AWARE and self._planned_files != self._own_files:
            source = checkout_of(project, options.source).source.id
            self._may_leave_files = bool(source) and source == split.source

    def pytest_collection(self) -> None:
        """xdist's controller collects nothing, and is about to hand out the tests."""
        config = self._inventory.config
        if self._split.payments and is_controller(config):
            from shardctl.plugin.selection.planned_lanes import PlannedLanes

            config.pluginmanager.register(PlannedLanes(self._split, PytestOptions(config).group))

    def wants_file(self, name: str, file: pytest.File) -> bool:
        if name in self._own_files or file.nodeid in self._own_files:
            return True
        if self._is_from_list and self._scope_paths.isdisjoint(containers(name)):
            return False
        if self._is_of_another_shard(file) and self._may_leave_files:
            source = file.path.read_bytes()
            # The same code can still define other tests on this machine.
            return bool(conditional_tests(source)) or has_side_effects(source)
        return True

    def _is_of_another_shard(self, file: pytest.File) -> bool:
        names = (self._inventory.file_name(file), file.nodeid)
        return self._own_files.isdisjoint(names) and not self._planned_files.isdisjoint(names)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """If another shard's file cannot be imported, that is for that shard to report."""
        report = yield
        if not report.passed and isinstance(collector, pytest.File) and self._is_of_another_shard(collector):
            return self._inventory.pass_over(collector)
        return report

    def choose(self, items: Items, run_split: RunSplit) -> Chosen:
        if self._inventory.waived_files:
            items += stand_ins(self._inventory, {test.name: test.id for test in self._own_tests})
        by_id: dict[str, Items] = {}
        for item in items:
            by_id.setdefault(self._inventory.id_now(item), []).append(item)
        self._refuse_changes(by_id)
        planned: Items = []
        entries: dict[int, Entry] = {}
        for test in self._own_tests:
            for item in by_id.pop(test.id, ()):
                planned.append(item)
                if test.entry:
                    entries[id(item)] = test.entry
        self._keep_only(items, planned)
        waivers = [test.entry for test in self._split.suite.tests if test.entry and test.entry.marker]
        return Chosen(self._split.suite_digest, entries, list_waivers=waivers)

    def _keep_only(self, items: Items, planned: Items) -> None:
        """In the plan's order, unless hooks impose one here, or did so on the whole suite."""
        config, project = self._inventory.config, self._split.options.project
        order = order_of_hooks(config, project, items, map(self._inventory.id_now, items))
        with order.kept(items, is_known=self._split.suite.has_imposed_order):
            keep_only(config, items, planned)

    def _refuse_changes(self, by_id: Mapping[str, Items]) -> None:
        changes = []
        if missing := [test.id for test in self._own_tests if test.id not in by_id]:
            changes.append(f"planned tests are missing: {some(missing)}")
        if new_tests := self._new_tests(by_id):
            changes.append(f"the plan never saw these tests: {some(new_tests)}")
        if new_files := self._new_files():
            changes.append(f"the suite has gained test files: {some(new_files)}")
        if changes:
            raise ShardctlError(
                f"{self._path} no longer fits the suite: {'; '.join(changes)}.\n"
                f"Make a new plan with `shardctl plan`, and run all of its shards.{self._hint_on_imports()}"
            )

    def _hint_on_imports(self) -> str:
        if not self._may_leave_files:
            return ""
        return " If one test file needs another to be imported, bind the two with `together`."

    def _new_tests(self, by_id: Mapping[str, Items]) -> list[str]:
        planned = {test.id for test in self._split.suite.tests}
        unplanned = [test_id for test_id in by_id if test_id not in planned]
        if not self._is_from_list:
            return unplanned
        return [test_id for test_id in unplanned if self._is_in_scope(by_id[test_id][0], test_id)]

    def _is_in_scope(self, item: pytest.Item, test_id: str) -> bool:
        """Whether the list names the test's function, class, file or folder."""
        return not self._scopes.isdisjoint(containers(self._inventory.name(item, test_id)))

    def _new_files(self) -> list[str]:
        known = self._split.suite.files
        if not known:
            return []
        # pytest takes any test*.txt for a doctest file, so only such a file's content can tell.
        return [name for name in self._inventory.files if name not in known and name.endswith(".py")]
