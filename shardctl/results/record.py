"""The record: the file that each pytest process writes as it goes, one JSON object to a line.

    {"shardctl_record": 2, "header": ...}       before any of the project's code is imported
    {"selection": {...}}
    {"test": ID, "start": 500, "outcome": ...}  begun when the test starts, and ended when it finishes
    {"cost": {...}}                             a shared set-up or teardown
    {"needs": [...]}                            set-ups, which tests name by the count of such lines
    {"exit": {...}}                             after the last atexit handler

The objects are the values of `session` and `result`, by their fields' names. Under xdist, the controller
writes the exit, and each worker a record of its own with the controller's header.
"""

import json
import re
from contextlib import suppress
from json.encoder import encode_basestring_ascii
from pathlib import Path
from typing import Any

from shardctl.config.shards import MAX_SPLITS
from shardctl.errors import ShardctlError
from shardctl.files import check_format, parse_json, read_text, shown, split_lines
from shardctl.locks import create_held, is_held
from shardctl.results import record_1
from shardctl.results.fields import DAMAGE, finite, from_data, to_data
from shardctl.results.result import NO_DETAILS, Cost, Details, Outcome, Result
from shardctl.results.session import Exit, Found, Header, Origin, Selection, Session
from shardctl.suite.setups import Setup

FORMAT = 2
#: A test's times are whole microseconds, which are quicker to write than fractions.
_MICRO = 1e6
_OPENING = '{"shardctl_record"'
_OUTCOMES = {outcome.value: outcome for outcome in Outcome}
#: The first half of a test's line, in either format.
_BEGUN = re.compile(r'(?:\{"test":|\[)("(?:[^"\\]|\\.)*")(?:,(?:"start":)?(\d+\.?\d*))?')


class RecordWriter:
    """Nothing is buffered, so a kill at any moment loses nothing that was known."""

    def __init__(self, path: Path) -> None:
        self._file = create_held(path)
        self._needs: dict[tuple[Setup, ...], int] = {(): 0}
        self._needs_written = 1
        self._running: tuple[str, float] | None = None

    def _write(self, **line: object) -> None:
        self._file.write(f"{json.dumps(line)}\n".encode())

    def header(self, header: Header, process: str) -> None:
        self._write(shardctl_record=FORMAT, process=process, header=to_data(header))

    def selection(self, selection: Selection) -> None:
        self._write(selection=to_data(selection))

    def begin_test(self, test: str, start: float) -> None:
        """If the process dies now, this half of a line says where."""
        self._file.write(f'{{"test":{encode_basestring_ascii(test)},"start":{int(start * _MICRO)}'.encode())
        self._running = test, start

    def end_test(self, result: Result) -> None:
        # By hand, as json.dumps would add 3% to the time of a trivial test.
        text = (
            f',"outcome":"{result.outcome!s}","setup":{int(result.setup * _MICRO)},'
            f'"call":{int(result.call * _MICRO)},"teardown":{int(result.teardown * _MICRO)}'
        )
        if result.shared:
            text += f',"shared":{int(result.shared * _MICRO)}'
        if result.needs:
            text += f',"needs":{self._needs.setdefault(result.needs, len(self._needs))}'
        if result.details is not NO_DETAILS:
            text += f',"details":{json.dumps(to_data(result.details))}'
        self._file.write(f"{text}}}\n".encode())
        self._running = None
        if len(self._needs) > self._needs_written:
            self._write(needs=to_data(result.needs))
            self._needs_written += 1

    def cost(self, cost: Cost) -> None:
        self._write(cost=to_data(cost))

    def close(self, ending: Exit | None = None) -> None:
        if self._running:
            self.end_test(Result(*self._running, Outcome.DIED))
        if ending:
            self._write(exit=to_data(ending))
        self._file.close()


def state_of(path: Path) -> Found:
    """Of a record that another process wrote, or is writing."""
    if is_held(path):
        return Found.RUNNING
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, path.stat().st_size - 200))
        if re.search(rb'\n\{"exit":.*\}\s*$', file.read()):
            return Found.ENDED
    return Found.SILENT


def _result(line: dict[str, Any], needs: list[tuple[Setup, ...]]) -> Result:
    number = line.get("needs", 0)
    return Result(
        line["test"],
        line["start"] / _MICRO,
        _OUTCOMES[line["outcome"]],
        line["setup"] / _MICRO,
        line["call"] / _MICRO,
        line["teardown"] / _MICRO,
        line.get("shared", 0) / _MICRO,
        needs[number] if number < len(needs) else (),  # the record may be cut
        from_data(Details, line["details"]) if "details" in line else NO_DETAILS,
    )


def _session(name: str, first: dict[str, Any], lines: list[dict[str, Any]]) -> Session:
    header = from_data(Header, first["header"])
    session = Session(name, Origin.RECORD, header, header.environment.rootdir)
    session.process = from_data(str, first["process"])
    tests: list[dict[str, Any]] = []
    needs: list[tuple[Setup, ...]] = [()]
    for line in lines:
        if "test" in line:
            tests.append(line)
        elif "needs" in line:
            needs.append(tuple(from_data(Setup, setup) for setup in line["needs"]))
        elif "cost" in line:
            session.costs.append(from_data(Cost, line["cost"]))
        elif "selection" in line:
            session.selection = from_data(Selection, line["selection"])
        else:
            session.exit = from_data(Exit, line["exit"])
    session.lanes.append([_result(line, needs) for line in tests])
    return session


def _check(session: Session) -> None:
    """Tests' lines are too many to check field by field."""
    results = session.lanes[0]
    if not all(isinstance(result.id, str) for result in results):
        raise TypeError("an id is not text")
    finite(sum(result.start + result.seconds + result.shared for result in results))
    if not 0 < session.header.group <= session.header.splits <= MAX_SPLITS:
        raise ValueError("no such group")


def _pop_unfinished(lines: list[str]) -> str:
    """Takes the last line away, if it is unfinished."""
    try:
        json.loads(lines[-1])
    except (ValueError, RecursionError):
        return lines.pop()
    return ""


def read_record(path: Path) -> Session | None:
    """The session as far as this process saw it. None if the record ends within its first line."""
    name = shown(path)
    lines = list(filter(None, map(str.strip, split_lines(read_text(path)))))
    unfinished = _pop_unfinished(lines) if lines else ""
    if not lines and _OPENING.startswith(unfinished[: len(_OPENING)]):
        return None
    first = parse_json(lines[0] if lines else unfinished, name)
    version = check_format(first, "shardctl_record", name, newest=FORMAT)
    try:
        rest = json.loads(f"[{','.join(lines[1:])}]")
        session = _session(name, first, rest) if version == FORMAT else record_1.session(name, first, rest)
        if begun := _BEGUN.match(unfinished):
            start = float(begun[2] or 0) / (_MICRO if version == FORMAT else 1)
            session.lanes[0].append(Result(json.loads(begun[1]), start, Outcome.DIED))
        _check(session)
    except DAMAGE:
        raise ShardctlError(
            f"{name} is damaged: it is not a record as --shardctl-record writes it."
        ) from None
    return session
