"""Records of runs that would be too large or too slow to make, or whose times must be exact."""

from shardctl.digests import digest, split_digest
from shardctl.results.record import RecordWriter
from shardctl.results.result import FAILURES, Details, Outcome, Result
from shardctl.results.session import Exit, Header, Selection


def write_record(folder, header, lanes, seconds, selection=None):
    """One session, with a worker for each lane. With no `seconds`, it was killed."""
    folder.mkdir(exist_ok=True)
    tests = tuple(result.id for lane in lanes for result in lane)
    selection = selection or Selection(digest(tests), tests=tests)
    has_failed = any(result.outcome in FAILURES for lane in lanes for result in lane)
    for number, lane in enumerate(lanes):
        record = RecordWriter(folder / f"{header.session}.{number}.jsonl")
        record.header(header, str(number))
        record.selection(selection)
        for result in lane:
            record.begin_test(result.id, result.start)
            record.end_test(result)
        record.close(None if seconds is None else Exit(int(has_failed), seconds))


def write_large_run(folder, size, message_of, splits=8):
    """Each test takes 0.1 s. It fails if `message_of` its number gives a message."""
    ids = [f"tests/test_{number // 100}.py::test_it[{number}]" for number in range(size)]
    shards = [ids[first::splits] for first in range(splits)]
    suite, split = digest(ids), split_digest(shards)
    for first, tests in enumerate(shards):
        lane = []
        for position, test in enumerate(tests):
            result = Result(test, position / 10, Outcome.PASSED, setup=0.01, call=0.09)
            if message := message_of(first + position * splits):
                result = result._replace(outcome=Outcome.FAILED, details=Details(message, "conftest.py:1"))
            lane.append(result)
        header = Header(f"shard-{first + 1}-0", started=1000, group=first + 1, splits=splits)
        write_record(folder, header, [lane], len(tests) / 10, Selection(suite, split, tuple(tests)))


def in_letters(number):
    """A word that differs for each number, as a signature ignores digits."""
    return "".join("ghijklmnop"[int(digit)] for digit in str(number))
