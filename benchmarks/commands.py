"""Every command as a whole process, on a small project and on one ten times the usual size."""

import json
import random
from pathlib import Path

from common import best, run, scratch, write

SIZES = {"100 tests, 10 waivers": (100, 10, 1), "100,000 tests, 50,000 waivers": (100_000, 50_000, 500)}
WAIVES = "waivers/waives.txt"


def project(size, waivers, stages):
    """Lists name tests whose files are elsewhere, so that pytest's own time does not hide shardctl's."""
    chance = random.Random(0)
    ids = [f"tests/test_{n // 200}.py::test_{n % 7}[{n}]" for n in range(size)]
    write("l.txt", "\n".join(ids))
    write(".test_durations", {test: chance.uniform(0.1, 9) for test in ids})
    table = [{"name": f"G{n}-X", "splits": 4, "test-db": {"file": f"db/{n}.yml"}} for n in range(stages)]
    write("shardctl.yaml", {"stages": table})
    for n in range(stages):
        write(f"db/{n}.yml", {"version": 1, "l0": [{"tests": ids[n::stages]}]})
    lines = sorted(
        f"{test} SKIP (https://bugs.example.com/{n // 3})\n"
        for n, test in enumerate(chance.sample(ids, waivers))
    )
    for branch, text in (("main", lines), ("topic", lines[1:])):
        run("git", "checkout", "-qB", branch)
        write(WAIVES, "".join(text))
        run("git", "add", "-A")
        run("git", "commit", "-qm", branch)
    run("shardctl", "plan", "--splits", 8, "--test-list", "l.txt", "-o", "plan.json")
    for number, shard in enumerate(json.loads(Path("plan.json").read_text())["shards"]):
        names = [test.replace("/", ".").split(".py::") for test in shard["tests"]]
        cases = "".join(f'<testcase classname="{owner}" name="{name}" time="1"/>' for owner, name in names)
        write(f"xml/{number}.xml", f"<testsuites><testsuite>{cases}</testsuite></testsuites>")
    write("base.txt", "".join(lines))
    write("theirs.txt", "".join(lines[:-1]))
    return ids


def commands(ids):
    listed = "--splits 8 --test-list l.txt"
    return {
        "select --test-list": f"select {listed} --group 1",
        "select --plan": "select --plan plan.json --group 1",
        "command": f"command {listed}",
        "plan": f"plan {listed}",
        "plan --target-time": "plan --test-list l.txt --target-time 2h",
        "run --dry-run": f"run {listed} --dry-run",
        "verify (JUnit)": "verify xml --plan plan.json",
        "report (JUnit)": "report xml --plan plan.json",
        "durations update (JUnit)": "durations update xml --dry-run",
        "durations check": "durations check --test-list l.txt",
        "waive": "waive 1 new.py::test --skip-existence --dry-run",
        "unwaive": "unwaive 2 --all --dry-run",
        "waivers list": "waivers list --format json",
        "waivers check": "waivers check",
        "waivers conflicts": "waivers conflicts --base main",
        "waivers diff": "waivers diff main",
        "waivers overlay": "waivers overlay main",
        "waivers merge": f"waivers merge base.txt theirs.txt {WAIVES}",
        "waivers audit": "waivers audit --offline",
        "init": "init",
        "stages list": "stages list",
        "stages check": "stages check --no-collect",
        "stages affected": "stages affected --base main",
        "which": f"which {ids[7]}",
        "bot": "bot /bot",
    }


table = {}
for sizes in SIZES.values():
    with scratch():
        for name, words in commands(project(*sizes)).items():
            table.setdefault(name, []).extend(best(["shardctl", *words.split()], rounds=2))
print(f"| command | {' | '.join(SIZES)} |\n|---|---|---|")
for name, times in table.items():
    print(f"| `{name}` | {' | '.join(f'{seconds:.2f} s' for seconds in times)} |")
