"""`which` and `bot` over 200 shards, 50 test-db files and 20,000 entries."""

import random
import sys

import yaml
from common import best, scratch, show, write

BARE = """
import glob, click, jsonschema, yaml
for path in ["shardctl.yaml", *glob.glob("test-db/*.yml")]:
    yaml.load(open(path), yaml.CSafeLoader)
"""

with scratch():
    chance, stages, durations = random.Random(0), [], {}
    for gpu in range(50):
        tests = [f"models/test_m{n % 40}.py::TestG{gpu}::test_f{n % 7}[size={n}]" for n in range(400)]
        durations |= {test: chance.uniform(1, 900) for test in tests}
        entries = [
            test + chance.choice(["", "", " TIMEOUT (90)", " TIMEOUT (90) ISOLATION"]) for test in tests
        ]
        condition = {"wildcards": {"gpu": [f"*g{gpu}*"]}, "ranges": {"system_gpu_count": {"gte": 1}}}
        blocks = [{"condition": condition | {"terms": {"part": n}}, "tests": entries[n::4]} for n in range(4)]
        write(f"test-db/g{gpu}.yml", yaml.safe_dump({"version": "0.0.1", f"g{gpu}": blocks}, width=500))
        source = {"file": f"test-db/g{gpu}.yml", "match": {"gpu": f"G{gpu}"}}
        stages.append({"name": f"G{gpu}-PyTorch", "splits": 4, "gpus": 1, "test-db": source})
    write("shardctl.yaml", yaml.safe_dump({"stage-defaults": {"durations": "d.json"}, "stages": stages}))
    write("d.json", durations)
    commands = {
        "which": ["shardctl", "which", tests[7]],
        "bot --stage-list": ["shardctl", "bot", '/bot run --stage-list "G1*"'],
        "bot --test, as a matrix": ["shardctl", "bot", f"/bot run --test {tests[7]}", "--format", "matrix"],
        "bot, a matrix of all 200 commands": ["shardctl", "bot", "/bot run", "--format", "matrix"],
    }
    bare, *times = best([sys.executable, "-c", BARE], *commands.values(), rounds=9)
    for name, seconds in zip(commands, times, strict=True):
        show(f"{name} / loading the YAML", seconds, bare, at_most=1.5)
