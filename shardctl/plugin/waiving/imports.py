"""Skips a file that cannot be imported, if a waiver skips the whole of it.

The file is tried all the same: while it can be imported, its tests keep their places in the split. If it
cannot, its tests are unknown, except those that a list or a plan names. `stand_in` keeps the places of those.

The same goes for a folder whose conftest cannot be imported, and for a class that cannot be collected.
"""

from collections.abc import Callable, Collection, Generator

import pytest

from shardctl.plugin import internals
from shardctl.plugin.selection.inventory import Inventory, WaivedFile
from shardctl.suite.grammar import WAIVED_REASON


class WaivedImports:
    NAME = "shardctl-waived-imports"

    def __init__(
        self, inventory: Inventory, skipping_bug: Callable[[str], str | None], unknown: Collection[str] = ()
    ) -> None:
        """
        skipping_bug: gives the bug under which the file or folder of a name is skipped, if it is.
        unknown: the names that count as failed here too, since the split was made without their tests.
        """
        self._inventory = inventory
        self._skipping_bug = skipping_bug
        self._unknown = unknown

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if not (report.failed or self._unknown):
            return report
        name = self._inventory.name(collector, collector.nodeid)
        if not (report.failed or name in self._unknown):
            return report
        bug = self._skipping_bug(name)
        if bug is None:
            return report
        error = "it could not be imported where the command was made"
        if report.failed:
            error = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E ").strip()
        self._inventory.waived_files[name] = WaivedFile(collector, bug, self._inventory.secrets.hide(error))
        return internals.skipped_collect_report(collector, WAIVED_REASON + bug)
