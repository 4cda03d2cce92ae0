"""Frames a session's results: with its header when it starts, and with its exit status when it ends.

Both go into its record, and onto its JUnit XML. Under xdist this is the controller's job. Each worker writes
its tests into a record of its own, which bears the controller's header.
"""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import pytest
from msgspec.structs import replace

from shardctl.checkout.source import checkout_of
from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import write_atomic
from shardctl.plugin import internals
from shardctl.plugin.announcer import Announcer
from shardctl.plugin.clocks import clock, date
from shardctl.plugin.exits import after_atexit_handlers, before_os_exit
from shardctl.plugin.internals import PytestOptions
from shardctl.plugin.options import PluginOptions
from shardctl.plugin.recording.header import is_whole_program, new_header, other_sessions
from shardctl.plugin.recording.junit import stamp_junit, written_junit_file
from shardctl.results import stamp
from shardctl.results.record import RECORD_SUFFIX, RecordWriter
from shardctl.results.session import Exit, Header, Selection
from shardctl.results.stored import from_json, to_json

_HEADER_KEY = "shardctl_header"


class OpenRecord(NamedTuple):
    writer: RecordWriter
    #: The session's start, by this process's `clock`.
    began: float


def _create_record(folder: Path, name: str) -> RecordWriter:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return RecordWriter(folder / f"{name}{RECORD_SUFFIX}")
    except OSError as error:
        raise ShardctlError(f"cannot record into {folder}: {error.strerror}.") from None


def open_worker_record(config: pytest.Config, folder: Path) -> OpenRecord:
    header = from_json(Header, internals.sent_by_controller(config, _HEADER_KEY))
    process = os.urandom(4).hex()
    writer = _create_record(folder, f"{header.session}.{process}")
    writer.header(header, process)
    config.add_cleanup(writer.close)
    session_age = date() - header.started
    return OpenRecord(writer, clock() - session_age)


def open_childs_record(config: pytest.Config, file: Path | None) -> OpenRecord | None:
    """Only the parent reads it, for its one test, so its header says nothing."""
    if file is None:
        return None
    writer = RecordWriter(file)
    writer.header(Header(file.name, date()), "child")
    config.add_cleanup(writer.close)
    return OpenRecord(writer, clock())


class Testimony:
    def __init__(
        self,
        config: pytest.Config,
        options: PluginOptions,
        others: PytestOptions,
        project: Project,
        minimum_coverage: float = 0.0,
    ) -> None:
        self.project = project
        self._config = config
        #: While this is open, a change to the checkout is taken for the tests' output.
        self._running_tests = ExitStack()
        source = self._running_tests.enter_context(checkout_of(project, options.source).running_tests())
        header = new_header(config, options, others, project, source)
        self._header = replace(header, minimum_coverage=minimum_coverage)
        self._began = clock()
        self.record: OpenRecord | None = None
        if options.record:
            self.record = self._open_record(options.record)
        self._stamped_junit: Path | None = None
        self._is_over = False
        #: A second place for the JUnit XML. It gets the whole file after each stamp.
        self.junit_copy: Path | None = None
        before_os_exit(self._end)

    @property
    def session(self) -> str:
        return self._header.session

    def _open_record(self, folder: Path) -> OpenRecord:
        # Its own record comes first, so that of two ranks at least one finds the other.
        writer = _create_record(folder, self._header.session)
        found = other_sessions(folder, self._header.session)
        writer.header(replace(self._header, found=found), "main")
        return OpenRecord(writer, self._began)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: internals.Worker) -> None:
        internals.send_to_worker(node, _HEADER_KEY, to_json(self._header))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        """pytest has just written its JUnit XML."""
        if file := written_junit_file(self._config):
            stamp_junit(file, self._header, self._waived(), self.project.secrets)
            self._stamped_junit = file
            self._copy_junit(file)

    def _copy_junit(self, file: Path) -> None:
        if self.junit_copy:
            write_atomic(self.junit_copy, file.read_bytes())

    def _waived(self) -> Selection:
        announcer: Announcer | None = self._config.pluginmanager.get_plugin(Announcer.NAME)
        if announcer is None:
            return Selection()
        remarks = announcer.remarks()
        return Selection(lifted_tests=tuple(remarks.lifted_tests), waived_files=remarks.waived_files)

    def note_return(self, status: int) -> None:
        """pytest's main function has returned, but its process may yet crash."""
        self._running_tests.close()
        if is_whole_program(self._config):
            after_atexit_handlers(lambda: self._end(status))
        else:  # a program that called pytest.main() goes on, and may verify the results itself
            self._end(status)

    def _end(self, status: int) -> None:
        if self._is_over:
            return
        self._is_over = True
        self._running_tests.close()
        ending = Exit(status, round(clock() - self._began, 3))
        if self.record:
            self.record.writer.close(ending)
        if self._stamped_junit:
            with suppress(OSError):
                stamp.append(self._stamped_junit, ending)
                self._copy_junit(self._stamped_junit)
