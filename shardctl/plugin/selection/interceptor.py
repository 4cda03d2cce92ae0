"""Steps into pytest's collection twice: before each file is imported, and where pytest-split splits.

Plugins and conftests change the items both before and after pytest-split, so no hook of our own would be
sure to see its input. An interceptor therefore takes pytest-split's very slot among the hooks. The probe and
a real run both do, which is why they see the same items.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from pathlib import Path

import pytest

from shardctl.plugin import internals
from shardctl.plugin.internals import RunSplit
from shardctl.plugin.selection.inventory import Inventory, Items
from shardctl.suite.ids import path_of


class Interceptor(ABC):
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.config = inventory.config
        self._awaits_split = False

    @abstractmethod
    def wants_file(self, name: str, file: pytest.File) -> bool:
        """Whether to import this test file."""

    @abstractmethod
    def at_split(self, items: Items, run_split: RunSplit) -> None:
        """Called with pytest-split's input. pytest-split does nothing unless `run_split` is called."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if not isinstance(collector, pytest.File):
            return None
        self.inventory.add_file(collector)
        if self.wants_file(self.inventory.file_name(collector), collector):
            return None
        if self._is_searched(collector.path):
            return None
        return self.inventory.pass_over(collector)

    def _is_searched(self, path: Path) -> bool:
        """pytest fails if it finds nothing in the file of a `file::test` argument."""
        cwd = self.config.invocation_params.dir
        searched = (os.path.abspath(cwd / path_of(arg)) for arg in self.config.args if "::" in arg)
        return str(path) in searched

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        if internals.take_split_slot(self.config, self._in_split_slot):
            self._awaits_split = True
        else:
            self.config.pluginmanager.register(_Unsplit(self.at_split))

    def _in_split_slot(self, items: Items, run_split: RunSplit) -> None:
        self._awaits_split = False
        self.at_split(items, run_split)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self) -> Generator[None, object, object]:
        results = yield
        if self._awaits_split:
            raise internals.split_slot_ignored()
        return results


class _Unsplit:
    """Stands where pytest-split would, in a run without --splits."""

    def __init__(self, at_split: Callable[[Items, RunSplit], None]) -> None:
        self._at_split = at_split

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: Items) -> None:
        self._at_split(items, lambda: None)
