"""Follows pytest's collection: its files, its items, and the moment at which pytest-split splits."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from pathlib import Path

import pytest

from shardctl.files import relative
from shardctl.masking import Secrets
from shardctl.suite.ids import path_of

Items = list[pytest.Item]


class Watch(ABC):
    def __init__(self, config: pytest.Config, base: Path, secrets: Secrets) -> None:
        self.config, self.secrets = config, secrets
        #: Every test file by name, and whether it could be imported.
        self.files: dict[str, bool] = {}
        #: The files that were not imported, because none of their tests is wanted.
        self.passed_over: set[str] = set()
        #: The files that failed to import.
        self.broken: list[str] = []
        #: Every item, before anything was deselected.
        self.collected: Items = []
        self._base = base
        self._paths: dict[str, str] = {}

    def id_now(self, item: pytest.Item) -> str:
        """The id that an item has at this moment, as shardctl knows it."""
        return self.secrets.hide_in_id(item.nodeid)

    def name(self, node: pytest.Item | pytest.Collector, test: str) -> str:
        """What waivers and lists call a node whose id is `test`, whatever pytest's rootdir is."""
        path, key = path_of(test), str(node.path)
        if key not in self._paths:
            self._paths[key] = relative(key, self._base)
        known = self._paths[key]
        return test if known == path or known.startswith("../") else known + test[len(path) :]

    @abstractmethod
    def wants_file(self, name: str, file: pytest.File) -> bool:
        """Whether to import this test file."""

    @abstractmethod
    def at_split(self, items: Items, split: Callable[[], object]) -> None:
        """Called with pytest-split's input. `split` lets pytest-split cut `items` down to its group."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        # Only pytest-split's own slot is sure to see its input: plugins and conftests go before and after.
        for hook in self.config.hook.pytest_collection_modifyitems.get_hookimpls():
            if hook.plugin_name == "pytestsplitplugin":
                real = hook.function
                hook.function = lambda config, items, real=real: self.at_split(  # type: ignore[misc]
                    items, lambda: real(config, items)
                )
                return
        self.config.pluginmanager.register(_Unsplit(self))

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if not isinstance(collector, pytest.File):
            return None
        name = self.name(collector, collector.nodeid)
        self.files[name] = True
        if self.wants_file(name, collector) or self._is_searched(collector.path):
            return None
        self.passed_over.add(name)
        return pytest.CollectReport(collector.nodeid, "passed", None, [])

    def _is_searched(self, path: Path) -> bool:
        """pytest fails if it finds nothing in the file of a `file::test` argument."""
        start = self.config.invocation_params.dir
        return any(
            "::" in arg and os.path.abspath(start / path_of(arg)) == str(path) for arg in self.config.args
        )

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            path = relative(self.config.rootpath / path_of(report.nodeid), self._base)
            self.files[path_of(report.nodeid) if path.startswith("../") else path] = False
            self.broken += [report.nodeid] * report.failed

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: Items) -> Generator[None]:
        self.collected = list(items)
        return (yield)


class _Unsplit:
    """Stands where pytest-split would, in a run without --splits."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: Items) -> None:
        self._watch.at_split(items, lambda: None)
