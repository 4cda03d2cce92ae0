"""The record format: what is written is read back, and what is damaged is refused."""

import json
import math

import pytest
from msgspec.structs import replace

from shardctl.errors import ShardctlError
from shardctl.results.record import RecordWriter, read_record
from shardctl.results.result import Cost, Details, Outcome, Phase, Result
from shardctl.results.session import Exit, Header, Selection
from shardctl.suite.setups import Setup

#: A lone surrogate, as Python makes of a file name that is not UTF-8.
TEST = "test_a.py::test_a[\udc80]"
MODEL = Setup(fixture="test_a.py::model", node="test_a.py", params="")
HEADER = Header("shard-1-000000000000", started=1e9)
SELECTION = Selection(tests=(TEST,))
RESULT = Result(
    TEST,
    start=0.5,
    outcome=Outcome.FAILED,
    setup=2.0,
    call=1.0,
    teardown=0.25,
    shared=1.5,
    needs=(MODEL,),
    details=Details(message=f"no such file: {TEST}"),
)
COST = Cost(Phase.SETUP, MODEL, seconds=1.5)
EXIT = Exit(status=1, seconds=4.0)
NOT_FINITE = [math.nan, math.inf, -math.inf]


def write_record(folder, header=HEADER, cost=COST, ending=EXIT):
    """A record with a line of each kind."""
    path = folder / "record.jsonl"
    record = RecordWriter(path)
    record.header(header, "main")
    record.selection(SELECTION)
    record.begin_test(RESULT.id, RESULT.start)
    record.end_test(RESULT)
    record.cost(cost)
    record.close(ending)
    return path


def assert_damaged(path):
    with pytest.raises(ShardctlError, match="is damaged"):
        read_record(path)


def change_test_line(path, **fields):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    for line in lines:
        if "test" in line:
            line.update(fields)
    path.write_text("\n".join(map(json.dumps, lines)))


def test_what_is_written_is_read_back(tmp_path):
    session = read_record(write_record(tmp_path)).session
    assert session.header == HEADER
    assert session.selection == SELECTION
    assert session.results == [RESULT]
    assert session.costs == [COST]
    assert session.exit == EXIT


@pytest.mark.parametrize("number", NOT_FINITE)
def test_a_start_that_is_not_finite(tmp_path, number):
    assert_damaged(write_record(tmp_path, header=replace(HEADER, started=number)))


@pytest.mark.parametrize("number", NOT_FINITE)
def test_a_cost_that_is_not_finite(tmp_path, number):
    assert_damaged(write_record(tmp_path, cost=replace(COST, seconds=number)))


@pytest.mark.parametrize("number", NOT_FINITE)
def test_a_wall_time_that_is_not_finite(tmp_path, number):
    assert_damaged(write_record(tmp_path, ending=replace(EXIT, seconds=number)))


@pytest.mark.parametrize("number", NOT_FINITE)
@pytest.mark.parametrize("field", ["start", "setup", "call", "teardown", "shared"])
def test_a_tests_time_that_is_not_finite(tmp_path, field, number):
    path = write_record(tmp_path)
    change_test_line(path, **{field: number})
    assert_damaged(path)


@pytest.mark.parametrize("fields", [{"test": 1}, {"outcome": "fine"}, {"needs": -9}, {"details": []}])
def test_a_tests_field_of_the_wrong_kind(tmp_path, fields):
    path = write_record(tmp_path)
    change_test_line(path, **fields)
    assert_damaged(path)


def test_a_field_that_a_later_release_adds_is_ignored(tmp_path):
    path = write_record(tmp_path)
    change_test_line(path, memory=100)
    assert read_record(path).session.results == [RESULT]


@pytest.mark.parametrize("line", ["{}", "[]", '"test"', '{"exit": null}'])
def test_a_line_of_no_known_kind(tmp_path, line):
    path = write_record(tmp_path)
    path.write_text(f"{path.read_text()}{line}\n")
    assert_damaged(path)


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_a_record_with_other_line_ends_and_no_last_one(project, end):
    project.tests("test_a.py", "test_a")
    project.pytest("--shardctl-record=r")
    (record,) = (project / "r").iterdir()
    record.write_bytes(record.read_text().strip().replace("\n", end).encode())
    assert "1 test ran exactly once" in project("verify", "r").out
