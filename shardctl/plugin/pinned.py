"""Runs one shard of a plan in place of pytest-split, and refuses if the suite has changed.

A test that the plan never saw must be noticed, so every file that could hold one is imported. Only another
shard's files are left to that shard, and only while the source is the plan's.
"""

from collections.abc import Callable, Generator

import pytest

from shardctl.checkout.source import checkout_of
from shardctl.config.project import Project
from shardctl.config.shards import Algorithm
from shardctl.digests import digest
from shardctl.errors import ShardctlError, some
from shardctl.plugin.shard import Shard
from shardctl.plugin.watch import Items
from shardctl.sharding.agreement import Agreement
from shardctl.sharding.plan import load_plan
from shardctl.suite.existence.definitions import conditional_tests
from shardctl.suite.ids import containers, path_of


class Pinned:
    def __init__(self, shard: Shard, project: Project, path: str) -> None:
        self._shard, self._path = shard, path
        if not getattr(shard.config.option, "splits", None):
            raise ShardctlError(
                "--shardctl-plan needs --splits and --group. `shardctl command --plan` adds them."
            )
        agreement = Agreement()
        agreement.splits.require("pytest's options", shard.splits)
        agreement.group.require("pytest's options", shard.group)
        self._split = load_plan(project, path, shard.config.invocation_params.dir, agreement)
        if shard.split not in (None, self._split.digest):
            raise ShardctlError(
                f"{path} has been replaced since this command was made. Make the command again."
            )
        shard.keeps_order = self._split.algorithm is Algorithm.SETUP_AWARE
        self._suite = self._split.suite
        self._own = [self._suite.tests[index] for index in self._split.groups[shard.group - 1]]
        self._own_files = {path_of(test.name) for test in self._own}
        self._planned_files = {path_of(test.name) for test in self._suite.tests}
        self._scopes = set(self._suite.scopes)
        self._scope_paths = set(map(path_of, self._scopes))
        own_source = checkout_of(project, shard.config.option.shardctl_source).source.id
        self._is_plans_source = bool(own_source) and own_source == self._split.source
        shard.split, shard.suite = self._split.digest, digest(test.id for test in self._suite.tests)

    def _is_of_another_shard(self, name: str, file: pytest.File) -> bool:
        names = (name, file.nodeid)
        return self._own_files.isdisjoint(names) and not self._planned_files.isdisjoint(names)

    def wants_file(self, name: str, file: pytest.File) -> bool:
        if name in self._own_files or file.nodeid in self._own_files:
            return True
        if self._suite.files is None and self._scope_paths.isdisjoint(containers(name)):
            return False  # the list names nothing in it but single tests
        if self._is_of_another_shard(name, file) and self._is_plans_source:
            return bool(conditional_tests(file.path.read_bytes()))
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """If another shard's file cannot be imported, that is for that shard to report."""
        report = yield
        if isinstance(collector, pytest.File) and not report.passed:
            name = self._shard.name(collector, collector.nodeid)
            if self._is_of_another_shard(name, collector):
                self._shard.passed_over.add(name)
                return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return report

    def _belongs_to_suite(self, item: pytest.Item, test: str) -> bool:
        """A list leaves out what it does not name, by itself or by a function, class, file or folder."""
        return self._suite.files is not None or not self._scopes.isdisjoint(
            containers(self._shard.name(item, test))
        )

    def _changes(self, by_id: dict[str, Items]) -> list[str]:
        planned, known_files = {test.id for test in self._suite.tests}, self._suite.files
        changes = {
            "planned tests are missing": [test.id for test in self._own if test.id not in by_id],
            "the plan never saw these tests": [
                test
                for test, items in by_id.items()
                if test not in planned and self._belongs_to_suite(items[0], test)
            ],
            # pytest takes any test*.txt for a doctest file, so only such a file's content can tell.
            "the suite has gained test files": [
                name
                for name in self._shard.files
                if known_files and name not in known_files and name.endswith(".py")
            ],
        }
        return [f"{what}: {some(names)}" for what, names in changes.items() if names]

    def choose(self, items: Items, split: Callable[[], object]) -> None:
        shard = self._shard
        by_id: dict[str, Items] = {}
        for item in items:
            by_id.setdefault(shard.id_now(item), []).append(item)
        if changes := self._changes(by_id):
            raise ShardctlError(
                f"{self._path} no longer fits the suite: {'; '.join(changes)}.\n"
                "Make a new plan with `shardctl plan`, and run all of its shards."
            )
        ordered = [(item, test) for test in self._own for item in by_id.pop(test.id, ())]
        shard.entries = {id(item): test.entry for item, test in ordered if test.entry}
        shard.deselect(items, [item for item, _ in ordered])
