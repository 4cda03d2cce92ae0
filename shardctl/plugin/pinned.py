"""Runs one shard of a plan in place of pytest-split, and refuses if the suite has changed."""

from collections.abc import Callable

import pytest

from shardctl.errors import ShardctlError, some
from shardctl.ids import digest, path_of
from shardctl.plugin.shard import Shard
from shardctl.plugin.watch import Items
from shardctl.project import Project
from shardctl.sharding.algorithms import SETUP_AWARE
from shardctl.sharding.plan import fingerprint, load_plan
from shardctl.sharding.spec import Spec


class Pinned:
    def __init__(self, shard: Shard, project: Project, path: str) -> None:
        self._shard, self._base, self._path = shard, project.base, path
        if not getattr(shard.config.option, "splits", None):
            raise ShardctlError(
                "--shardctl-plan needs --splits and --group. `shardctl command --plan` adds them."
            )
        spec = Spec(project, shard.config.invocation_params.dir, plan=path)
        self._split, self._idle = load_plan(
            spec.given("pytest's options", splits=shard.splits, group=shard.group)
        )
        if shard.split not in (None, self._split.digest):
            raise ShardctlError(
                f"{path} has been replaced since this command was made. Make the command again."
            )
        shard.keeps_order = self._split.spec.algorithm == SETUP_AWARE
        tests = self._split.suite.tests
        self._own = [tests[index] for index in self._split.groups[shard.group - 1]]
        self._own_files = {path_of(test.name) for test in self._own}
        shard.split, shard.suite = self._split.digest, digest(test.id for test in tests)

    def wants_file(self, name: str, file: pytest.File) -> bool:
        if name in self._own_files or file.nodeid in self._own_files:
            return True
        if name not in self._idle:
            # pytest takes any test*.txt for a doctest file, so only its content can tell.
            may_be_data = self._split.suite.files is not None and name not in self._split.suite.files
            return may_be_data and not name.endswith(".py")
        # A module that skipped itself for the planner may hold tests here, and one shard must look.
        skipped = not (self._split.suite.files or {}).get(name)
        return (skipped and self._shard.group == 1) or fingerprint(self._base / name) != self._idle[name]

    def choose(self, items: Items, split: Callable[[], object]) -> None:
        shard, suite = self._shard, self._split.suite
        by_id: dict[str, Items] = {}
        for item in items:
            by_id.setdefault(item.nodeid, []).append(item)
        changes = {"planned tests are missing": [test.id for test in self._own if test.id not in by_id]}
        if suite.files is not None:  # a list is closed: what it leaves out is no part of the suite
            planned = {test.id for test in suite.tests}
            changes["the plan never saw these tests"] = [test for test in by_id if test not in planned]
            gained = [name for name in shard.files if name not in suite.files and name.endswith(".py")]
            changes["the suite has gained test files"] = gained
        if found := [f"{what}: {some(names)}" for what, names in changes.items() if names]:
            raise ShardctlError(
                f"{self._path} no longer fits the suite: {'; '.join(found)}.\n"
                "Make a new plan with `shardctl plan`, and run all of its shards."
            )
        ordered = [(item, test) for test in self._own for item in by_id.pop(test.id, ())]
        shard.entries = {id(item): test.entry for item, test in ordered if test.entry}
        shard.deselect(items, [item for item, _ in ordered])
