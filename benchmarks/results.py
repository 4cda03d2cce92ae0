"""What recording costs, and how fast results are read."""

import json
import random
import shutil
import sys
from pathlib import Path

from common import best, run, scratch, show, suite_of, write

from shardctl.ids import split_digest

PARSE = "import glob, json\nrows = [json.loads(line) for path in glob.glob('r/*') for line in open(path)]"


def records(header, size):
    chance = random.Random(size)
    shards = [[f"tests/test_{n // 100}.py::test_it[{n}]" for n in range(k, size, 8)] for k in range(8)]
    for group, tests in enumerate(shards, 1):
        own = {"run": str(group), "group": group, "splits": 8, "split": split_digest(shards), "tests": tests}
        rows = [
            [test, n / 10, "passed", 0.0002, round(chance.random(), 6), 0.0001, 0.0, 0, None]
            for n, test in enumerate(tests)
        ]
        write(
            f"r/{group}.jsonl",
            "".join(json.dumps(row, separators=",:") + "\n" for row in (header | own, *rows)),
        )


def update():
    Path(".test_durations").unlink(missing_ok=True)  # so that every test is written
    run("shardctl", "durations", "update", "r")


with scratch():
    suite_of(100, 20, 10)
    times = best(["pytest", "-q", "--shardctl-record=r"], ["pytest", "-q"], rounds=7)
    show("20,000 trivial tests, with / without recording", *times, at_most=1.05)
    header = json.loads(next(Path("r").iterdir()).read_text().partition("\n")[0])
    shutil.rmtree("r")
    tasks = {name: ["shardctl", *name.split(), "r"] for name in ("verify", "report", "report --format html")}
    tasks["durations update"] = update
    records(header, 100_000)
    parse, *small = best([sys.executable, "-c", PARSE], *tasks.values())
    records(header, 1_000_000)
    for name, seconds, large in zip(tasks, small, best(*tasks.values(), rounds=2), strict=True):
        show(f"{name} / a process that parses the JSON, 100,000 results", seconds, parse, at_most=3)
        show(f"{name}, 1,000,000 / 100,000 results", large, seconds)
