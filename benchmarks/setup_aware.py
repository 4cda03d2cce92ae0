"""setup_aware beside four peers, by running the shards. Needs pytest-balance and pytest-fsplit installed.

Arguments name the suites to run. Without any, all of them run.
"""

import json
import random
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from common import best, run, scratch, show, timed, write

SHARDS = 4
IMPORTS = "import time, pytest\n"
NO_TESTS_COLLECTED = 5

# Each peer's options for the shard `group`, which is `index` when counted from 0.
PYTEST_SPLIT = "--splits {shards} --group {group} --durations-path=peer.json --splitting-algorithm"
PEERS = {
    "least_duration": f"{PYTEST_SPLIT} least_duration",
    "chunks": f"{PYTEST_SPLIT} duration_based_chunks",
    "pytest-balance": "--balance --balance-node-total {shards} --balance-node-index {index}",
    "pytest-fsplit": "--fsplits {shards} --fgroup {group} --fsplit-durations-path=peer.json",
}


def fixture_source(name, scope, seconds, params=None):
    return f"@pytest.fixture(scope={scope!r}, params={params})\ndef {name}():\n    time.sleep({seconds})\n"


def source_of_tests(needs):
    """A test of 10 ms for each list of fixtures."""
    return "".join(
        f"def test_{number}({', '.join(fixtures)}):\n    time.sleep(0.01)\n"
        for number, fixtures in enumerate(needs)
    )


def write_like_a(seconds, files=12, tests_per_file=20, seed=0, extra_seconds=()):
    """Session fixtures that take these seconds, used all over the files.

    Each test needs one of them at random. If there are extra fixtures, it needs its file's as well.
    """
    chance = random.Random(seed)
    fixtures = [fixture_source(f"m{n}", "session", own) for n, own in enumerate([*seconds, *extra_seconds])]
    write("conftest.py", IMPORTS + "".join(fixtures))
    for file in range(files):
        extra = []
        if extra_seconds:
            extra.append(f"m{len(seconds) + file % len(extra_seconds)}")
        needs = [[f"m{chance.randrange(len(seconds))}", *extra] for _ in range(tests_per_file)]
        write(f"test_{file}.py", IMPORTS + source_of_tests(needs))


def write_like_b(sizes, seconds=0.5):
    """A module fixture in each file, and files of very different sizes."""
    database = fixture_source("db", "module", seconds)
    for file, size in enumerate(sizes):
        write(f"test_{file}.py", IMPORTS + database + source_of_tests([["db"]] * size))


def write_crossed(params, files):
    """A session fixture with parameters, and a module fixture in each file: one of them must be repeated."""
    write("conftest.py", IMPORTS + fixture_source("model", "session", 0.6, params=list(range(params))))
    database = fixture_source("db", "module", 0.2)
    for file in range(files):
        write(f"test_{file}.py", IMPORTS + database + source_of_tests([["model", "db"]] * 4))


def random_sizes(seed):
    """One large file among eleven small ones."""
    chance = random.Random(seed)
    sizes = [chance.randrange(300, 600)]
    sizes += [chance.randrange(5, 50) for _ in range(11)]
    return chance.sample(sizes, len(sizes))


class MadeUpSuite(NamedTuple):
    write: Callable[[], None]
    #: How many times as fast as the best peer setup_aware must be. None for a suite without targets.
    lead: int | None
    waived_files: Sequence[str] = ()


SUITES = {
    "A": MadeUpSuite(lambda: write_like_a([1] * 8), lead=2),
    "A, 12 uneven fixtures": MadeUpSuite(
        lambda: write_like_a([0.4 + n / 10 for n in range(12)], files=20, tests_per_file=15, seed=1), lead=2
    ),
    "A, two fixtures a test": MadeUpSuite(
        lambda: write_like_a([1] * 8, seed=2, extra_seconds=[0.1] * 2), lead=2
    ),
    "A, a third waived": MadeUpSuite(
        lambda: write_like_a([1] * 8, tests_per_file=60, seed=3),
        lead=2,
        waived_files=[f"test_{n}.py" for n in range(8)],
    ),
    "B": MadeUpSuite(lambda: write_like_b([400] + [20] * 7), lead=1),
    "B, two large files": MadeUpSuite(
        lambda: write_like_b([300, 10, 30, 250, 20, 15, 40, 25, 10, 20], seconds=0.3), lead=1
    ),
    "B, a third waived": MadeUpSuite(
        lambda: write_like_b([500, 300] + [20] * 7), lead=1, waived_files=["test_1.py"]
    ),
    "B, random sizes": MadeUpSuite(lambda: write_like_b(random_sizes(seed=4), seconds=0.4), lead=1),
    "crossed fixtures": MadeUpSuite(lambda: write_crossed(params=3, files=10), lead=None),
}


def time_alone(command):
    return timed(lambda: run("bash", "-c", command, ok=(0, NO_TESTS_COLLECTED)))


def time_overlapping(commands):
    """Quicker than running each alone, but too rough to report."""
    with ThreadPoolExecutor(len(commands)) as pool:
        futures = {}
        for command in commands:
            futures[command] = pool.submit(time_alone, command)
            time.sleep(0.4)  # start-ups are what uses the processor, so keep them apart
    return {command: future.result() for command, future in futures.items()}


def learn_and_plan(suite):
    """Every tool learns its durations from one run. Then shardctl writes plan.json."""
    stores = ["--store-durations --durations-path=peer.json", "--balance-store", "--shardctl-record=first"]
    time_overlapping([f"pytest -q {option}" for option in stores])
    run("shardctl", "durations", "update", "first")
    if suite.waived_files:
        run("shardctl", "waive", 1, *suite.waived_files)
    run("shardctl", "plan", "--splits", SHARDS, "--splitting-algorithm", "setup_aware", "-o", "plan.json")


def slowest_shard_of_peer(options):
    commands = [
        "pytest " + options.format(shards=SHARDS, group=index + 1, index=index) for index in range(SHARDS)
    ]
    rough_times = time_overlapping(commands)
    return time_alone(max(commands, key=rough_times.get))


def planned_commands(*options):
    return run("shardctl", "command", "--plan", "plan.json", "--format=shell", *options).splitlines()


def worst_prediction():
    """As a share of the real time. It takes a run of its own, since the timed one must record nothing."""
    time_overlapping(planned_commands("--record=r"))
    run("shardctl", "verify", "r", "--plan", "plan.json")
    report = json.loads(run("shardctl", "report", "r", "--plan", "plan.json", "--format", "json"))
    return max(abs(shard["predicted"] / shard["actual"] - 1) for shard in report["shards"])


def bound():
    """pytest's start-up, plus one shard's share of the rest of an unsharded run."""
    (start_up,) = best(["pytest", "--collect-only", "-qq"], rounds=3)
    return start_up + (time_alone("pytest") - start_up) / SHARDS


def compare(name, suite):
    learn_and_plan(suite)
    peers = {peer: slowest_shard_of_peer(options) for peer, options in PEERS.items()}
    ours = max(time_alone(command) for command in planned_commands())
    error = worst_prediction()
    print(f"{name}: {', '.join(f'{peer} {seconds:.1f} s' for peer, seconds in peers.items())}")
    show("  the best peer / setup_aware", min(peers.values()), ours, at_least=suite.lead)
    show("  setup_aware / the bound", ours, bound(), at_most=1.15 if suite.lead else None)
    print(f"  worst prediction: {error:.1%} off  (target <= 10%)")


def main():
    chosen = sys.argv[1:] or SUITES
    for name, suite in SUITES.items():
        if name in chosen:
            with scratch():
                suite.write()
                compare(name, suite)


if __name__ == "__main__":
    main()
