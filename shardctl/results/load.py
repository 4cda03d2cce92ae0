"""The one way in which every command reads results."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from shardctl.config.project import Project
from shardctl.config.shards import shard_name
from shardctl.errors import ShardctlError
from shardctl.files import read_text, shown
from shardctl.results.junit import JUnitReader
from shardctl.results.junit_ids import IdRecovery
from shardctl.results.ledger import Ledger
from shardctl.results.record import read_record
from shardctl.results.result import Outcome
from shardctl.results.session import Exit, Session, shard_of_record

#: Beside a job's records: its exit status, as the shell that started pytest saw it.
EXIT_STATUS = "exit-status"


def _is_xml(path: Path) -> bool:
    return path.suffix.lower() == ".xml"


def _may_be_junit(path: Path) -> bool:
    """Not a coverage report, for one. A file without any element may be JUnit that was cut off."""
    with open(path, "rb") as file:
        start = file.read(4096)
    return b"<testsuite" in start or not re.search(rb"<\w+\W", start)


class ResultFiles:
    """The files that RESULTS on a command line stand for."""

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
        records = [file for file in files if file.suffix.lower() == ".jsonl"]
        junit = [file for file in files if _is_xml(file) and _may_be_junit(file)]
        self.records += records
        if records:
            self.beside_records += junit
        else:
            self.junit += junit

    def __bool__(self) -> bool:
        return bool(self.records or self.junit)


def _progress(part: Session) -> int:
    """How far a copy of a record got: two steps for each line, and one for a test that had only begun."""
    steps = sum(1 if result.outcome is Outcome.DIED else 2 for result in part.lanes[0])
    return steps + 2 * (part.selection is not None) + 2 * (part.exit is not None)


def _joined(parts: Sequence[Session]) -> Session:
    """A session from the records of its controller and its workers."""
    if len(parts) == 1:
        return parts[0]
    first = parts[0]
    selections = [part.selection for part in parts if part.selection]
    return Session(
        first.file,
        first.origin,
        first.header,
        first.rootdir,
        selection=max(selections, key=lambda selection: len(selection.errors), default=None),
        lanes=[lane for part in parts for lane in part.lanes if lane],
        costs=[cost for part in parts for cost in part.costs],
        exit=next((part.exit for part in parts if part.exit), None),
    )


def _take_outer_status(folder: Path, sessions: Sequence[Session]) -> None:
    """A process cannot see itself crash in a C library's destructor, or its launcher fail."""
    text = read_text(folder / EXIT_STATUS).strip() if (folder / EXIT_STATUS).is_file() else ""
    status = int(text) if text.isdecimal() else 0
    if status and not any(session.exit is None or session.exit.status == status for session in sessions):
        for session in sessions:
            session.exit = Exit(status, session.ended - session.header.started)


def read_records(paths: Sequence[Path]) -> Ledger:
    processes: dict[str, dict[str, Session]] = {}
    folders: dict[str, Path] = {}
    cut_off = []
    for path in paths:
        part = read_record(path)
        if part is None:
            cut_off.append(path)
            continue
        # A copy of a record, as a twice-downloaded artifact leaves, is not a second process.
        copies = processes.setdefault(part.header.session, {})
        if part.process not in copies or _progress(part) > _progress(copies[part.process]):
            copies[part.process] = part
        folders[part.header.session] = path.parent
    by_folder: dict[Path, list[Session]] = {}
    for name, parts in processes.items():
        by_folder.setdefault(folders[name], []).append(_joined(list(parts.values())))
    for folder, own in by_folder.items():
        _take_outer_status(folder, own)
    readable = {path.name for path in set(paths).difference(cut_off)}
    sessions = [session for own in by_folder.values() for session in own]
    return Ledger(sessions, [path for path in cut_off if path.name not in readable])


def _read_junit(project: Project, files: ResultFiles, known: Mapping[str, str]) -> list[Session]:

    reader = JUnitReader(IdRecovery(project, known), project.secrets)
    sessions = [session for path in files.junit for session in reader.read(shown(path), read_text(path))]
    for path in files.beside_records:
        for session in reader.read(shown(path), read_text(path)):
            session.beside_records = True
            sessions.append(session)
    return sessions


def load(project: Project, files: ResultFiles, known: Mapping[str, str] = {}) -> Ledger:
    """`known` helps to recover JUnit's ids. It gives each test's id by the id that it runs under."""
    records = read_records(files.records)
    sessions = {session.header.session: session for session in records.sessions}
    if files.junit or files.beside_records:
        recorded = {result.id: result.id for session in records.sessions for result in session.results}
        for session in _read_junit(project, files, {**recorded, **known}):
            sessions.setdefault(session.header.session, session)  # a record says all that its JUnit does
    return Ledger(sessions.values(), records.cut_off)


def recorded_shards(folder: Path, stage: str | None, group: int) -> Iterator[set[str]]:
    """The tests that the split gave to one shard, by each of its records in a folder."""
    for path in folder.rglob("*.jsonl"):
        if shard_of_record(path.stem) == shard_name(stage, group):
            with suppress(ShardctlError):
                session = read_record(path)
                if session and session.selection:
                    yield {*session.selection.tests, *session.selection.dropped}
