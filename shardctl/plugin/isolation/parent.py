"""Runs each ISOLATION test in a child, in place of pytest's own protocol.

They run first, while this process holds no fixture, no pooled resource, and nothing that a test has leaked,
such as a GPU's memory. xdist may hand one to a worker at any time, so all fixtures end before such a test.
"""

import os
import pickle
import tempfile
from collections.abc import Collection, Generator
from pathlib import Path

import psutil
import pytest

from shardctl.files import read_text
from shardctl.plugin import internals
from shardctl.plugin.clocks import date
from shardctl.plugin.conftest_option import ConftestOption
from shardctl.plugin.isolation import CHILDS_RECORD, coverage_data
from shardctl.plugin.isolation.messages import Errand
from shardctl.plugin.isolation.process import ChildProcess, Ending
from shardctl.plugin.isolation.reports import childs_reports, childs_warnings, failure_reports, mishap_of
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.timeouts.limits import RUNS_ELSEWHERE
from shardctl.plugin.timeouts.phases import LIMIT
from shardctl.plugin.timeouts.watchdog import grace_of

#: To start, and again to exit, a child gets its test's limit, or else these seconds. On top of that it gets
#: a multiple of the time that the parent took to start.
_DEFAULT_PATIENCE = 600
_STARTS_OF_PATIENCE = 3


def _is_isolated(item: pytest.Item) -> bool:
    return item.stash.get(RUNS_ELSEWHERE, False)


class Parent:
    def __init__(self, selector: ShardSelector, options: PluginOptions) -> None:
        self._selector = selector
        self._config = selector.config
        self._options = options
        #: As it is before any test can change it.
        self._env = dict(os.environ)
        #: How long this process took to get through its collection.
        self._start_seconds = 0.0

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """After waivers have left their marks, since a test that is to be skipped needs no process."""
        for item in session.items:
            entry = self._selector.entry_of(item)
            if entry and entry.isolation and not item.get_closest_marker("skip"):
                item.stash[RUNS_ELSEWHERE] = True
        if not any(map(_is_isolated, session.items)):
            self._config.pluginmanager.unregister(self)  # spares every test the hooks below
            return
        internals.check_isolation(session)
        session.items.sort(key=lambda item: not _is_isolated(item))
        self._start_seconds = max(date() - psutil.Process().create_time(), 0)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None]:
        try:
            return (yield)
        finally:
            if nextitem is not None and _is_isolated(nextitem):
                internals.tear_down_everything(item.session)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        if not _is_isolated(item):
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        with tempfile.TemporaryDirectory(prefix="shardctl-", ignore_cleanup_errors=True) as folder:
            reports = self._run(item, Path(folder))
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _run(self, item: pytest.Item, folder: Path) -> list[pytest.TestReport]:
        errand = self._errand(item, folder)
        errand_file = folder / "errand"
        errand_file.write_bytes(pickle.dumps(errand))
        env = self._env | coverage_data.childs_variables(folder)
        ending = ChildProcess(self._config, errand_file, env).wait(self._patience(item))

        self._pass_on_warnings(item, ending)
        reports = childs_reports(item, ending)
        if mishap := mishap_of(item, ending, reports):
            return failure_reports(item, mishap, ending, reports)
        coverage_data.take_coverage(folder)
        if errand.record:
            item.stash[CHILDS_RECORD] = read_text(errand.record)
        return reports

    def _errand(self, item: pytest.Item, folder: Path) -> Errand:
        record = None
        if self._options.record:
            record = folder / "record"
        return Errand(
            test=self._selector.id_of(item),
            entry=self._selector.entry_of(item),
            files=self._files_for(item),
            basetemp=internals.new_basetemp(self._config),
            record=record,
            worker_input=internals.worker_input(self._config),
        )

    def _files_for(self, item: pytest.Item) -> Collection[str]:
        """A conftest that applies the list may insist on finding all of its tests."""
        inventory = self._selector.inventory
        file = next((node for node in item.listchain() if isinstance(node, pytest.File)), None)
        list_option = self._selector.project.settings.pytest.likely_list_option
        if file is None or ConftestOption(self._config, list_option).file:
            return inventory.imported_files()
        return {inventory.file_name(file)}

    def _patience(self, item: pytest.Item) -> float:
        seconds: float = _DEFAULT_PATIENCE
        if limit := item.stash.get(LIMIT, None):
            seconds = limit.seconds + grace_of(limit.seconds)
        return seconds + _STARTS_OF_PATIENCE * self._start_seconds

    def _pass_on_warnings(self, item: pytest.Item, ending: Ending) -> None:
        for warning in childs_warnings(ending):
            details = {"warning_message": warning, "when": "runtest", "nodeid": item.nodeid, "location": None}
            item.ihook.pytest_warning_recorded.call_historic(kwargs=details)
