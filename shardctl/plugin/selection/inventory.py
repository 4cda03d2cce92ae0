"""What pytest has collected, and what shardctl calls it.

A test has an id, which is pytest's with secrets masked and without xdist's `@group`, and a name, by which
waivers and lists know it. The two differ if pytest's rootdir is not the project's base folder.

Hooks may change an item's id, and its hash with it. So the plugin keys items by `id(item)` throughout.
"""

from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

import pytest

from shardctl.files import relative
from shardctl.masking import Secrets
from shardctl.plugin import internals
from shardctl.suite.ids import path_of, without_group

Items = list[pytest.Item]


class WaivedFile(NamedTuple):
    """A file or folder that failed to import, and that a waiver skips."""

    collector: pytest.Collector
    bug: str
    error: str


class Inventory:
    def __init__(self, config: pytest.Config, base: Path, secrets: Secrets) -> None:
        self.config = config
        self.base = base
        self.secrets = secrets
        #: Every test file by name. False if it, or a folder of that name, failed to import or skipped itself.
        self.files: dict[str, bool] = {}
        #: The ids of the files that failed to import.
        self.broken: list[str] = []
        #: By name. They are not among the broken ones.
        self.waived_files: dict[str, WaivedFile] = {}
        #: Every item, before anything was deselected.
        self.items: Items = []
        self._passed_over: set[str] = set()
        self._from_base: dict[str, str] = {}

    def id_now(self, item: pytest.Item) -> str:
        """The id that an item has at this moment."""
        return self.secrets.hide_in_id(self.unmasked_id(item))

    def unmasked_id(self, item: pytest.Item) -> str:
        test_id = item.nodeid
        if "@" in test_id and internals.groups_as_worker(self.config):
            return without_group(test_id)
        return test_id

    def group_suffix(self, item: pytest.Item) -> str:
        return item.nodeid.removeprefix(self.unmasked_id(item))

    def name(self, node: pytest.Item | pytest.Collector, node_id: str) -> str:
        """The id with its path counted from the base folder, if the file lies in there."""
        file = str(node.path)
        if file not in self._from_base:
            self._from_base[file] = relative(file, self.base)
        path = self._from_base[file]
        path_in_id = path_of(node_id)
        if path == path_in_id or path.startswith("../"):
            return node_id
        return path + node_id[len(path_in_id) :]

    def file_name(self, file: pytest.File) -> str:
        return self.name(file, file.nodeid)

    def add_file(self, file: pytest.File) -> None:
        self.files[self.file_name(file)] = True

    def pass_over(self, file: pytest.File) -> pytest.CollectReport:
        """A report by which pytest takes the file to be empty. Its tests stay unknown."""
        self._passed_over.add(self.file_name(file))
        return internals.empty_collect_report(file)

    def unreadable_files(self) -> set[str]:
        return {name for name, is_readable in self.files.items() if not is_readable}

    def imported_files(self) -> set[str]:
        """Those of which every test is known."""
        return self.files.keys() - self.unreadable_files() - self._passed_over

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.passed:
            return
        path_in_id = path_of(report.nodeid)
        name = relative(self.config.rootpath / path_in_id, self.base)
        if name.startswith("../"):
            name = path_in_id
        self.files[name] = False
        if report.failed:
            self.broken.append(report.nodeid)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: Items) -> Generator[None]:
        self.items = list(items)
        return (yield)
