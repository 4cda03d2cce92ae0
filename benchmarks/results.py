"""What recording costs, how fast results are read, and how a large HTML report behaves in Chromium."""

import random
import runpy
import shutil
import sys
from pathlib import Path

from common import best, run, scratch, show, suite_of
from msgspec.structs import replace

from shardctl.digests import digest, split_digest
from shardctl.results.record import RecordWriter, read_record
from shardctl.results.result import Outcome, Result
from shardctl.results.session import Exit, Selection

RECORDS = Path("r")
SPLITS = 8
SECONDS_BETWEEN_TESTS = 0.1
#: The least that any reader of the records must do.
PARSE = "import glob, json\nrows = [json.loads(line) for path in glob.glob('r/*') for line in open(path)]"

TESTS = Path(__file__).resolve().parents[1] / "tests"
LOAD_TIME = "performance.getEntriesByType('navigation')[0].domComplete"
#: Until the frame after a keystroke that every test matches, which is the slowest kind.
FILTER_TIME = """new Promise(resolve => {
    const began = performance.now(), filter = document.getElementById("filter");
    filter.value = "t";
    filter.dispatchEvent(new Event("input", {bubbles: true}));
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
})"""


def write_records(header, size):
    """Replaces the records by those of a made-up run, in which `size` tests pass."""
    chance = random.Random(size)
    ids = [f"tests/test_{number // 100}.py::test_it[{number}]" for number in range(size)]
    shards = [ids[first::SPLITS] for first in range(SPLITS)]
    selection = Selection(suite=digest(ids), split=split_digest(shards))
    shutil.rmtree(RECORDS)
    RECORDS.mkdir()
    for group, tests in enumerate(shards, 1):
        record = RecordWriter(RECORDS / f"{group}.jsonl")
        record.header(replace(header, session=str(group), group=group, splits=SPLITS, found={}), "main")
        record.selection(replace(selection, tests=tuple(tests)))
        for number, test in enumerate(tests):
            start = number * SECONDS_BETWEEN_TESTS
            record.begin_test(test, start)
            record.end_test(
                Result(test, start, Outcome.PASSED, setup=0.0002, call=chance.random(), teardown=0.0001)
            )
        record.close(Exit(status=0, seconds=len(tests) * SECONDS_BETWEEN_TESTS))


def update_durations():
    Path(".test_durations").unlink(missing_ok=True)  # so that every test is written
    run("shardctl", "durations", "update", RECORDS)


READERS = {
    "verify": ["shardctl", "verify", RECORDS],
    "report": ["shardctl", "report", RECORDS],
    "report --format html": ["shardctl", "report", "--format", "html", RECORDS],
    "report --format junit": ["shardctl", "report", "--format", "junit", RECORDS],
    "durations update": update_durations,
}


def measure_recording():
    suite_of(files=100, functions=20, cases=10)
    recorded, plain = best(["pytest", "-q", f"--shardctl-record={RECORDS}"], ["pytest", "-q"], rounds=7)
    show("20,000 trivial tests, with / without recording", recorded, plain, at_most=1.05)


def measure_reading(header):
    write_records(header, 100_000)
    run("shardctl", "verify", RECORDS)  # it must be green
    parsing, *small_times = best([sys.executable, "-c", PARSE], *READERS.values())
    write_records(header, 1_000_000)
    large_times = best(*READERS.values(), rounds=2)
    for name, small, large in zip(READERS, small_times, large_times, strict=True):
        show(f"{name} / a process that parses the JSON, 100,000 results", small, parsing, at_most=3)
        show(f"{name}, 1,000,000 / 100,000 results", large, small)


def measure_page(header):
    sys.path.append(str(TESTS))
    chromium = runpy.run_path(str(TESTS / "browser.py"))["chromium"]
    write_records(header, 100_000)
    page = Path("report.html").resolve()
    page.write_text(run(*READERS["report --format html"]), encoding="utf-8")
    with chromium(page.with_name("profile")) as browser:
        browser.open(page)
        loading, filtering = browser.value(LOAD_TIME), browser.value(FILTER_TIME)
    size = page.stat().st_size / 1e6
    print(f"a page of 100,000 results: {size:.1f} MB, {loading:.0f} ms to load, {filtering:.0f} ms to filter")


with scratch():
    measure_recording()
    real_record = read_record(next(RECORDS.iterdir()))  # its header names this checkout's source
    measure_reading(real_record.session.header)
    measure_page(real_record.session.header)
