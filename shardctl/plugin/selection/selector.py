"""Settles which tests this pytest run is to run, or why it must run none.

1. At pytest-split's slot, the chooser reduces the items to this shard's.
2. The guard holds them against --shardctl-expect. A refusal, its own or the chooser's, leaves no item.
3. Other plugins' later hooks may drop or rename items. Each test keeps the id that it had at the split.
4. When collection ends, --shardctl-only leaves out what is not to run this time.
"""

from collections.abc import Sequence

import pytest

from shardctl.config.project import Project
from shardctl.digests import Expectation, digest
from shardctl.errors import ShardctlError, some
from shardctl.files import parse_json, read_text
from shardctl.plugin import internals
from shardctl.plugin.internals import PytestOptions, RunSplit
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.selection.chooser import Chooser, Chosen, keep_only
from shardctl.plugin.selection.interceptor import Interceptor
from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.suite.grammar import Entry


class ShardSelector(Interceptor):
    NAME = "shardctl-selector"

    def __init__(
        self,
        session: pytest.Session,
        options: PluginOptions,
        project: Project,
        inventory: Inventory,
        chooser: Chooser,
    ) -> None:
        internals.check_selection(session)
        super().__init__(inventory)
        self.project = project
        #: Why nothing may run.
        self.refusal: str | None = None
        #: The ids of the shard's tests, even those that --shardctl-only leaves out.
        self.tests: list[str] = []
        self._options = options
        self._chooser = chooser
        self._chosen = Chosen(suite_digest="")
        #: By `id(item)`, the id of each of the shard's items at the split.
        self._ids: dict[int, str] = {}

    @property
    def split_digest(self) -> str | None:
        """None unless shardctl has predicted the split."""
        if self._chooser.pinned:
            return self._chooser.pinned.split_digest
        if self._options.expect:
            return self._options.expect.split or None
        return None

    @property
    def suite_digest(self) -> str:
        if self._chooser.pinned:
            return self._chooser.pinned.suite_digest
        return self._chosen.suite_digest

    @property
    def keeps_order(self) -> bool:
        return self._chooser.pinned is not None and self._chooser.pinned.keeps_order

    @property
    def notes(self) -> Sequence[str]:
        return self._chosen.notes

    @property
    def list_waivers(self) -> Sequence[Entry]:
        return self._chosen.list_waivers

    def id_of(self, item: pytest.Item) -> str:
        return self._ids.get(id(item)) or self.inventory.id_now(item)

    def name_of(self, item: pytest.Item) -> str:
        return self.inventory.name(item, self.id_of(item))

    def entry_of(self, item: pytest.Item) -> Entry | None:
        return self._chosen.entries.get(id(item))

    def dropped_tests(self) -> list[str]:
        """Those that hooks took from the shard after the split."""
        return sorted(set(self._ids.values()).difference(self.tests))

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return self._chooser.wants_file(name, file)

    def at_split(self, items: Items, run_split: RunSplit) -> None:
        try:
            self._chosen = self._chooser.choose(items, run_split)
            self._ids = {id(item): self.inventory.id_now(item) for item in items}
            if self._options.expect:
                self._guard(self._options.expect)
        except ShardctlError as error:
            self.refusal = self.project.secrets.hide_in_output(str(error))
            items.clear()

    def _guard(self, expected: Expectation) -> None:
        is_same_suite = self.suite_digest == expected.suite
        if is_same_suite and digest(self._ids.values()) == expected.shard:
            return
        if self.inventory.broken:
            raise ShardctlError(
                f"pytest could not collect {some(self.inventory.broken)}. Its error is above."
            )
        if is_same_suite:
            cause = (
                "pytest-split chose other tests for it. The durations have changed, "
                "or the order of collection has (a plugin that shuffles, or parameters from a set)"
            )
        elif waived := list(self.inventory.waived_files):
            cause = f"pytest collected other tests, perhaps because {some(waived)} cannot be imported here"
        else:
            cause = "pytest collected other tests. Some were added or removed, or ids differ from run to run"
        others = PytestOptions(self.config)
        raise ShardctlError(
            f"group {others.group} of {others.splits} is not the shard that was predicted: {cause}.\n"
            "Make all shards' commands again with `shardctl command`, and run them all. "
            "A plan (`shardctl plan -o plan.json`) keeps its shards when durations or order change."
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.tests = [self.id_of(item) for item in session.items]
        if path := self._options.only:
            only = set(parse_json(read_text(self.config.invocation_params.dir / path), path))
            wanted = [item for item in session.items if self.id_of(item) in only]
            keep_only(self.config, session.items, wanted)
