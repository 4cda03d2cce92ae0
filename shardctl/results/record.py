"""The record: the file that each pytest process writes as it goes, one JSON object to a line.

    {"shardctl_record": 2, "header": ...}       before any of the project's code is imported
    {"selection": {...}}
    {"test": ID, "start": 500, "outcome": ...}  begun when the test starts, and ended when it finishes
    {"cost": {...}}                             a shared set-up or teardown
    {"needs": [...]}                            set-ups, which tests name by the count of such lines
    {"exit": {...}}                             after the last atexit handler

`_FirstLine`, `_TestLine` and `_EventLine` declare what each line holds. Under xdist, the controller writes
the exit, and each worker a record of its own with the controller's header.
"""

import json
import re
from contextlib import suppress
from json.encoder import encode_basestring_ascii
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.config.shards import MAX_SPLITS
from shardctl.errors import ShardctlError
from shardctl.files import check_format, parse_json, read_text, shown, split_lines
from shardctl.locks import create_held, is_held
from shardctl.results import record_1
from shardctl.results.result import NO_DETAILS, Cost, Details, Needs, NeedsNumber, Outcome, Result, needs_at
from shardctl.results.session import Exit, Header, Origin, RecordState, Selection, Session
from shardctl.results.stored import DAMAGE, Finite, Stored, from_data, to_json

FORMAT = 2
RECORD_SUFFIX = ".jsonl"
#: A test's times are whole microseconds, which are quicker to write than fractions.
_MICRO = 1e6
_OPENING = '{"shardctl_record"'
#: The first half of a test's line, in either format.
_BEGUN = re.compile(r'(?:\{"test":|\[)(?P<test>"(?:[^"\\]|\\.)*")(?:,(?:"start":)?(?P<start>\d+\.?\d*))?')
#: The line that ends a record, and how many bytes at the end of the file are sure to hold it.
_EXIT_LINE = re.compile(rb'\n\{"exit":.*\}\s*$')
_TAIL_BYTES = 200


class _FirstLine(Stored, frozen=True):
    shardctl_record: int
    process: str
    header: Header


class _TestLine(Stored, frozen=True, gc=False):
    """A `Result`, with its times in microseconds."""

    test: str
    start: Finite
    outcome: Outcome
    setup: Finite
    call: Finite
    teardown: Finite
    shared: Finite = 0.0
    needs: NeedsNumber = 0
    details: Details = NO_DETAILS

    def result(self, all_needs: list[Needs]) -> Result:
        return Result(
            self.test,
            self.start / _MICRO,
            self.outcome,
            self.setup / _MICRO,
            self.call / _MICRO,
            self.teardown / _MICRO,
            self.shared / _MICRO,
            needs_at(self.needs, all_needs),
            self.details,
        )


class _EventLine(Stored, frozen=True):
    """Any other line. It holds one of these."""

    needs: Needs | None = None
    cost: Cost | None = None
    selection: Selection | None = None
    exit: Exit | None = None


class RecordWriter:
    """Nothing is buffered, so a kill at any moment loses nothing that was known."""

    def __init__(self, path: Path) -> None:
        self._file = create_held(path)
        self._needs_numbers: dict[Needs, int] = {(): 0}
        #: The id and the start of the test whose line is half written.
        self._running: tuple[str, float] | None = None

    def _write(self, line: _FirstLine | _EventLine) -> None:
        self._file.write(f"{to_json(line)}\n".encode())

    def header(self, header: Header, process: str) -> None:
        self._write(_FirstLine(FORMAT, process, header))

    def selection(self, selection: Selection) -> None:
        self._write(_EventLine(selection=selection))

    def begin_test(self, test: str, start: float) -> None:
        """Writes the first half of a `_TestLine`. If the process dies in the test, that half says where."""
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
        has_new_needs = False
        if result.needs:
            next_number = len(self._needs_numbers)
            number = self._needs_numbers.setdefault(result.needs, next_number)
            has_new_needs = number == next_number
            text += f',"needs":{number}'
        if result.details is not NO_DETAILS:
            text += f',"details":{to_json(result.details)}'
        self._file.write(f"{text}}}\n".encode())
        self._running = None
        if has_new_needs:
            self._write(_EventLine(needs=result.needs))

    def cost(self, cost: Cost) -> None:
        self._write(_EventLine(cost=cost))

    def end_running_test(self, outcome: Outcome, details: Details = NO_DETAILS, seconds: float = 0.0) -> None:
        """For a process that is about to end, perhaps in the middle of a test."""
        if self._running:
            test, start = self._running
            self.end_test(Result(test, start, outcome, call=seconds, details=details))

    def close(self, ending: Exit | None = None) -> None:
        self.end_running_test(Outcome.DIED)
        if ending:
            self._write(_EventLine(exit=ending))
        self._file.close()


def state_of(path: Path) -> RecordState:
    """Of a record that another process wrote, or is writing."""
    if is_held(path):
        return RecordState.RUNNING
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        if _EXIT_LINE.search(file.read()):
            return RecordState.ENDED
    return RecordState.SILENT


class Record(NamedTuple):
    #: Tells apart the records of one session: its controller's, and those of its xdist workers.
    process: str
    #: The session as far as that process saw it. It has one lane.
    session: Session


def read_record(path: Path) -> Record | None:
    return parse_record(shown(path), read_text(path))


def parse_record(name: str, text: str) -> Record | None:
    """None if the record ends within its first line."""
    lines, unfinished = _split_off_unfinished(text)
    if not lines and _OPENING.startswith(unfinished[: len(_OPENING)]):
        return None
    first = parse_json(lines[0] if lines else unfinished, name)
    version = check_format(first, "shardctl_record", name, newest=FORMAT)
    try:
        rest = json.loads(f"[{','.join(lines[1:])}]")  # much quicker than line by line
        if version == FORMAT:
            record = _format_2(name, first, rest, unfinished)
        else:
            record = _format_1(name, first, rest, unfinished)
        header = record.session.header
        if not 0 < header.group <= header.splits <= MAX_SPLITS:
            raise ValueError("no such group")
    except DAMAGE:
        raise ShardctlError(
            f"{name} is damaged: it is not a record as --shardctl-record writes it."
        ) from None
    return record


def _split_off_unfinished(text: str) -> tuple[list[str], str]:
    """The whole lines, and what there is of a last line that was never finished."""
    stripped = [line.strip() for line in split_lines(text)]
    lines = [line for line in stripped if line]
    if not lines:
        return [], ""
    try:
        json.loads(lines[-1])
    except DAMAGE:
        return lines[:-1], lines[-1]
    return lines, ""


def _died_in(unfinished: str, units_per_second: float) -> list[Result]:
    """The test that was running when the record ended, if there was one."""
    begun = _BEGUN.match(unfinished)
    if not begun:
        return []
    start = from_data(Finite, float(begun["start"] or 0))
    return [Result(json.loads(begun["test"]), start / units_per_second, Outcome.DIED)]


def _format_1(name: str, first: object, lines: list[Any], unfinished: str) -> Record:
    session = record_1.session(name, first, lines)
    session.lanes[0] += _died_in(unfinished, units_per_second=1)
    return Record(str(session.header.started), session)  # its xdist workers differ in nothing else


def _format_2(name: str, first: object, lines: list[Any], unfinished: str) -> Record:
    opening = from_data(_FirstLine, first)
    session = Session(name, Origin.RECORD, opening.header, opening.header.environment.rootdir)
    tests = []
    all_needs: list[Needs] = [()]
    for line in lines:
        if isinstance(line, dict) and "test" in line:
            tests.append(line)
            continue
        event = from_data(_EventLine, line)
        if event.needs is not None:
            all_needs.append(event.needs)
        elif event.cost:
            session.costs.append(event.cost)
        elif event.selection:
            session.selection = event.selection
        elif event.exit:
            session.exit = event.exit
        else:
            raise ValueError("a line of no known kind")
    results = [test.result(all_needs) for test in from_data(list[_TestLine], tests)]
    session.lanes.append(results + _died_in(unfinished, units_per_second=_MICRO))
    return Record(opening.process, session)
