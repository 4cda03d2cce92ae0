"""Damages each kind of file that shardctl reads. It must answer or refuse, and never crash."""

import os
import random
import re
import shutil

import pytest
from support import REPOSITORY, WAIVES

ROUNDS = int(os.environ.get("SHARDCTL_FUZZ_ROUNDS", "60"))
PUNCTUATION = list("[]{}()#:,\"'\\\n\r\t /*&!|-0")
ODD_WORDS = ["null", "true", "1e999", "-1", "[]", "{}", '""', "::", " SKIP", "\ufeff", "\xe9"]
JUNK = PUNCTUATION + ODD_WORDS
#: A quoted string, a word, or any other character.
TOKEN = re.compile(r'"[^"\n]*"|[\w.]+|\W')

#: Keeps a command from starting pytest, which would be too slow for so many rounds.
NO_PYTEST = "--assume-functions"
JUNIT = """<testsuites><testsuite timestamp="2030-01-01T00:00:00+00:00">
<testcase classname="test_m" name="test_b" time="1"><failure message="m">t.py:1: E</failure>
<properties><property name="shardctl_waiver" value='{"bug": "1"}'/></properties></testcase>
<testcase classname="test_m" name="test_a[1]"><skipped message="waived: 1"/></testcase>
</testsuite></testsuites>"""
#: Each file, and the commands that read it.
READERS = {
    WAIVES: [
        "waivers check --fix",
        "waivers list --format json",
        "waive 1 perf -n",
        f"waivers merge l.txt l.txt {WAIVES}",
    ],
    "shardctl.yaml": [
        f"stages list {NO_PYTEST}",
        f"run --stage-list GB* --on slurm -n {NO_PYTEST}",
        "waivers check",
    ],
    "test-db/l0_h100.yml": [f"which test {NO_PYTEST}", f"stages check --no-collect {NO_PYTEST}"],
    "l.txt": [f"command --splits 2 --test-list l.txt {NO_PYTEST}"],
    "collected.txt": ["plan --splits 2 --test-list collected.txt --splitting-algorithm setup_aware"],
    "launch.sh": [f"select --script-prefix launch.sh --test-list l.txt {NO_PYTEST}"],
    "durations.json": ["plan --splits 2 --test-list collected.txt --durations-path durations.json"],
    "durations.setups.json": [
        "plan --splits 2 --test-list collected.txt --durations-path durations.json",
        "durations update run --durations-path durations.json -n",
    ],
    "run/plan.json": ["select --plan run/plan.json --group 1", "command --plan run/plan.json", "report run"],
    "record.jsonl": [
        "report record.jsonl --format html",
        "durations update record.jsonl -n",
        "waivers audit record.jsonl --offline",
    ],
    "record-2.jsonl": [
        "report record-2.jsonl --format html",
        "durations update record-2.jsonl -n",
        "waivers audit record-2.jsonl --offline",
    ],
    "stamped.xml": ["report stamped.xml --plan run/plan.json", "waivers audit stamped.xml --offline"],
    "tests/pytest.ini": ["select --splits 1 --group 1 --test-list l.txt --assume-functions -- tests"],
    "junit.xml": ["report junit.xml --plan run/plan.json", "waive 1 --junit junit.xml -n"],
}


def damaged(text, chance):
    """In one or two places, some tokens give way to nothing, to another of the text's tokens, or to junk."""
    tokens = TOKEN.findall(text)
    for _ in range(chance.randint(1, 2)):
        start = chance.randrange(len(tokens))
        replacement = chance.choice(["", chance.choice(tokens), *chance.sample(JUNK, 3)])
        length = chance.choice([0, 1, 1, 1, 5])
        tokens[start : start + length] = [replacement]
    return "".join(tokens)


def write_sound_files(project):
    """All the files of `READERS`, but for those that `record_a_run` writes."""
    project.copy_example("gpu-ci")
    shutil.copytree(REPOSITORY / "tests/stored/1", project.root, dirs_exist_ok=True)
    stored_record = next((project / "run/results/shard-1").rglob("*.jsonl"))
    project.write("record.jsonl", stored_record.read_bytes())
    project.write("l.txt", 'a.py::t[1] SKIP (1)\nfull:X/a.py::t[2] XFAIL (2) # c\nunittest/a -k "b" SKIP\n')
    project.write("launch.sh", "export pytestCommand=\"A=1 run pytest -m 'a b' --splits 2 --group=1 2>&1\"\n")
    project.write("junit.xml", JUNIT)


def record_a_run(project):
    """Results in the current formats: record-2.jsonl and stamped.xml."""
    project.pytest("tests", "--shardctl-record=r", "--shardctl-run-waived", "--junitxml=stamped.xml")
    record = next((project / "r").iterdir())
    record.rename(project / "record-2.jsonl")


@pytest.mark.parametrize("name", READERS)
def test_no_traceback(project, name):
    write_sound_files(project)
    if name in ("record-2.jsonl", "stamped.xml"):
        record_a_run(project)
    original = project.read(name)
    chance = random.Random(name)
    for _ in range(ROUNDS):
        for command in READERS[name]:
            project.write(name, damaged(original, chance).encode())
            done = project(*command.split(), code=(0, 1, 2))
            if done.code == 2:
                assert done.err.count("shardctl: error: ") == 1
