"""The one way in which every command reads results."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from shardctl.config.project import Project
from shardctl.config.shards import shard_name
from shardctl.errors import ShardctlError
from shardctl.files import read_text, shown
from shardctl.results.inner_runs import with_inner_runs_marked
from shardctl.results.joining import join
from shardctl.results.junit import JUnitReader
from shardctl.results.ledger import Ledger
from shardctl.results.record import RECORD_SUFFIX, Record, read_record
from shardctl.results.session import Exit, Session, shard_of_record

#: Beside a job's records: its exit status, as the shell that started pytest saw it.
EXIT_STATUS = "exit-status"
#: How much of an XML file is read to tell whether it is JUnit.
_HEAD_BYTES = 4096


def _is_xml(path: Path) -> bool:
    return path.suffix.lower() == ".xml"


def _may_be_junit(path: Path) -> bool:
    """False for other XML, such as coverage. A file without any element may be JUnit that was cut off."""
    with open(path, "rb") as file:
        start = file.read(_HEAD_BYTES)
    return b"<testsuite" in start or not re.search(rb"<\w+\W", start)


class ResultFiles:
    """The files that RESULTS on a command line stand for. It is false if there are none."""

    def __init__(self, paths: Iterable[str | Path], are_junit: bool = False) -> None:
        """With `are_junit`, the files that are named are JUnit XML whatever their names."""
        self.records: list[Path] = []
        self.junit: list[Path] = []
        #: JUnit XML in a folder of records, which may hold the same runs again, or runs inside a test.
        self.beside_records: list[Path] = []
        for path in map(Path, paths):
            if path.is_dir():
                self._add_folder(path)
            elif not path.exists():
                raise ShardctlError(
                    f"{path} does not exist. RESULTS are --shardctl-record folders, or JUnit XML files."
                )
            elif are_junit or _is_xml(path):
                self.junit.append(path)
            else:
                self.records.append(path)

    def _add_folder(self, folder: Path) -> None:
        files = sorted(filter(Path.is_file, folder.rglob("*")))
        records = [file for file in files if file.suffix.lower() == RECORD_SUFFIX]
        junit = [file for file in files if _is_xml(file) and _may_be_junit(file)]
        self.records += records
        if records:
            self.beside_records += junit
        else:
            self.junit += junit

    def __bool__(self) -> bool:
        return bool(self.records or self.junit)


def load(project: Project, files: ResultFiles, known: Mapping[str, str] = {}) -> Ledger:
    """`known` helps to recover JUnit's ids. It gives each test's id by the id that it runs under."""
    records = read_records(files.records)
    if not (files.junit or files.beside_records):
        return records
    sessions = {session.header.session: session for session in records.sessions}
    ran = {test: test for test in records.by_test}
    for session in _read_junit(project, files, {**ran, **known}, recorded=set(sessions)):
        sessions.setdefault(session.header.session, session)  # a copy of a file is no second session
    return Ledger(with_inner_runs_marked(project, list(sessions.values())), records.cut_off)


def _read_junit(
    project: Project, files: ResultFiles, known: Mapping[str, str], recorded: Container[str]
) -> Iterator[Session]:
    reader = JUnitReader(project, known)
    for path in files.junit:
        yield from reader.read(shown(path), read_text(path), recorded)
    for path in files.beside_records:
        for session in reader.read(shown(path), read_text(path), recorded):
            yield replace(session, was_only_found=True)


def read_records(paths: Sequence[Path]) -> Ledger:
    records_of: dict[str, list[Record]] = defaultdict(list)
    folder_of: dict[str, Path] = {}
    readable: set[str] = set()
    cut_off: list[Path] = []
    for path in paths:
        record = read_record(path)
        if record is None:
            cut_off.append(path)
            continue
        name = record.session.header.session
        records_of[name].append(record)
        folder_of[name] = path.parent
        readable.add(path.name)

    by_folder: dict[Path, list[Session]] = defaultdict(list)
    for name, records in records_of.items():
        by_folder[folder_of[name]].append(join(records))
    sessions = []
    for folder, own in by_folder.items():
        sessions += _with_job_status(own, _job_status(folder))
    return Ledger(sessions, cut_off=[path for path in cut_off if path.name not in readable])


def _job_status(folder: Path) -> int:
    """Zero if the folder does not say."""
    path = folder / EXIT_STATUS
    if not path.is_file():
        return 0
    text = read_text(path).strip()
    return int(text) if text.isdecimal() else 0


def _with_job_status(sessions: list[Session], status: int) -> list[Session]:
    """Gives a job's failure to all of its sessions, unless one of them accounts for it.

    A process cannot see itself crash in a C library's destructor, or its launcher fail.
    """
    if status == 0 or any(session.exit is None or session.exit.status == status for session in sessions):
        return sessions
    return [replace(one, exit=Exit(status, one.ended - one.header.started)) for one in sessions]


def recorded_shards(folder: Path, stage: str | None, group: int) -> Iterator[set[str]]:
    """The tests that the split gave to one shard, by each of its readable records in a folder."""
    for path in folder.rglob(f"*{RECORD_SUFFIX}"):
        if shard_of_record(path.stem) != shard_name(stage, group):
            continue
        try:
            record = read_record(path)
        except ShardctlError:
            continue
        if record and record.session.selection:
            selection = record.session.selection
            yield {*selection.tests, *selection.dropped}
