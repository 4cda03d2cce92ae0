"""What recording costs, and how fast results are read."""

import random
import shutil
import sys
from pathlib import Path

from common import best, run, scratch, show, suite_of
from msgspec.structs import replace

from shardctl.digests import digest, split_digest
from shardctl.results.record import RecordWriter, read_record
from shardctl.results.result import Outcome, Result
from shardctl.results.session import Exit, Selection

PARSE = "import glob, json\nrows = [json.loads(line) for path in glob.glob('r/*') for line in open(path)]"


def records(header, size):
    chance = random.Random(size)
    shards = [[f"tests/test_{n // 100}.py::test_it[{n}]" for n in range(k, size, 8)] for k in range(8)]
    suite, split = digest(test for tests in shards for test in tests), split_digest(shards)
    shutil.rmtree("r")
    Path("r").mkdir()
    for group, tests in enumerate(shards, 1):
        record = RecordWriter(Path(f"r/{group}.jsonl"))
        record.header(replace(header, session=str(group), group=group, splits=8, found={}), "main")
        record.selection(Selection(suite, split, tuple(tests)))
        for number, test in enumerate(tests):
            record.begin_test(test, number / 10)
            record.end_test(Result(test, 0, Outcome.PASSED, 0.0002, chance.random(), 0.0001))
        record.close(Exit(0, len(tests) / 10))


def update():
    Path(".test_durations").unlink(missing_ok=True)  # so that every test is written
    run("shardctl", "durations", "update", "r")


with scratch():
    suite_of(100, 20, 10)
    times = best(["pytest", "-q", "--shardctl-record=r"], ["pytest", "-q"], rounds=7)
    show("20,000 trivial tests, with / without recording", *times, at_most=1.05)
    header = read_record(next(Path("r").iterdir())).session.header
    tasks = {name: ["shardctl", *name.split(), "r"] for name in ("verify", "report", "report --format html")}
    tasks["durations update"] = update
    records(header, 100_000)
    run("shardctl", "verify", "r")
    parse, *small = best([sys.executable, "-c", PARSE], *tasks.values())
    records(header, 1_000_000)
    for name, seconds, large in zip(tasks, small, best(*tasks.values(), rounds=2), strict=True):
        show(f"{name} / a process that parses the JSON, 100,000 results", seconds, parse, at_most=3)
        show(f"{name}, 1,000,000 / 100,000 results", large, seconds)
