"""`which` and `bot` over 200 shards, 50 test-db files and 20,000 entries."""

import random

import yaml
from common import best, scratch, write

GPUS = 50
TESTS_PER_GPU = 400
BLOCKS_PER_FILE = 4
SHARDS_PER_STAGE = 4
MARKERS = ["", "", " TIMEOUT (90)", " TIMEOUT (90) ISOLATION"]


def tests_of(gpu):
    return [f"models/test_m{n % 40}.py::TestG{gpu}::test_f{n % 7}[size={n}]" for n in range(TESTS_PER_GPU)]


def write_test_db(gpu, entries):
    """Every block holds for the GPU's stage. Returns the file's name."""
    blocks = []
    for part in range(BLOCKS_PER_FILE):
        condition = {
            "wildcards": {"gpu": [f"*g{gpu}*"]},
            "ranges": {"system_gpu_count": {"gte": 1}},
            "terms": {"part": part},
        }
        blocks.append({"condition": condition, "tests": entries[part::BLOCKS_PER_FILE]})
    file = f"test-db/g{gpu}.yml"
    write(file, yaml.safe_dump({"version": "0.0.1", f"g{gpu}": blocks}, width=500))
    return file


def write_project():
    """One stage for each GPU, with a test-db file of its own."""
    chance = random.Random(0)
    stages = []
    durations = {}
    for gpu in range(GPUS):
        tests = tests_of(gpu)
        durations |= {test: chance.uniform(1, 900) for test in tests}
        file = write_test_db(gpu, [test + chance.choice(MARKERS) for test in tests])
        test_db = {"file": file, "match": {"gpu": f"G{gpu}"}}
        stages.append({"name": f"G{gpu}-PyTorch", "splits": SHARDS_PER_STAGE, "gpus": 1, "test-db": test_db})
    write("shardctl.yaml", yaml.safe_dump({"stage-defaults": {"durations": "d.json"}, "stages": stages}))
    write("d.json", durations)


with scratch():
    write_project()
    test = tests_of(GPUS - 1)[7]
    commands = {
        "which": ["shardctl", "which", test],
        "bot --stage-list": ["shardctl", "bot", '/bot run --stage-list "G1*"'],
        "bot --test, as a matrix": ["shardctl", "bot", f"/bot run --test {test}", "--format", "matrix"],
        "bot, a matrix of all 200 commands": ["shardctl", "bot", "/bot run", "--format", "matrix"],
    }
    for name, seconds in zip(commands, best(*commands.values(), rounds=9), strict=True):
        print(f"{name}: {seconds:.3f} s")
