"""setup_aware beside four peers, by running the shards. Needs pytest-balance and pytest-fsplit installed."""

import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from common import best, run, scratch, show, timed, write

SHARDS = 4
FIXTURE = "@pytest.fixture(scope='{}')\ndef {}():\n    time.sleep({})\n"
HEAD = "import time, pytest\n"


def tests(number, needs):
    return "".join(f"def test_{n}({', '.join(needs(n))}):\n    time.sleep(0.01)\n" for n in range(number))


def like_a(costs, files=12, each=20, seed=0, extra=0):
    """Session fixtures, used all over the files. With `extra`, a test needs one of those as well."""
    chance = random.Random(seed)
    write(
        "conftest.py",
        HEAD + "".join(FIXTURE.format("session", f"m{n}", cost) for n, cost in enumerate(costs)),
    )
    main = len(costs) - extra
    for file in range(files):
        also = [f"m{main + file % extra}"] if extra else []
        write(
            f"test_{file}.py", HEAD + tests(each, lambda _, also=also: [f"m{chance.randrange(main)}", *also])
        )


def like_b(sizes, cost=0.5):
    """A module fixture in each file, and files of very different sizes."""
    for file, size in enumerate(sizes):
        write(f"test_{file}.py", HEAD + FIXTURE.format("module", "db", cost) + tests(size, lambda _: ["db"]))


def crossed(params, files):
    """A session fixture with parameters, and a module fixture in each file: one of them must be repeated."""
    write(
        "conftest.py",
        HEAD
        + FIXTURE.format("session", "model", 0.6).replace("'session'", f"'session', params=range({params})"),
    )
    for file in range(files):
        write(
            f"test_{file}.py",
            HEAD + FIXTURE.format("module", "db", 0.2) + tests(4, lambda _: ["model", "db"]),
        )


def sizes(seed):
    chance = random.Random(seed)
    return chance.sample([chance.randrange(300, 600), *(chance.randrange(5, 50) for _ in range(11))], 12)


# The lead over the best peer that each must show, how to write it, and the files to waive.
SUITES = {
    "A": (2, lambda: like_a([1] * 8), []),
    "A, 12 uneven fixtures": (2, lambda: like_a([0.4 + n / 10 for n in range(12)], 20, 15, seed=1), []),
    "A, two fixtures a test": (2, lambda: like_a([1] * 8 + [0.1] * 2, seed=2, extra=2), []),
    "A, a third waived": (2, lambda: like_a([1] * 8, 12, 60, seed=3), [f"test_{n}.py" for n in range(8)]),
    "B": (1, lambda: like_b([400] + [20] * 7), []),
    "B, two large files": (1, lambda: like_b([300, 10, 30, 250, 20, 15, 40, 25, 10, 20], 0.3), []),
    "B, a third waived": (1, lambda: like_b([500, 300] + [20] * 7), ["test_1.py"]),
    "B, random sizes": (1, lambda: like_b(sizes(4), 0.4), []),
    "crossed fixtures": (None, lambda: crossed(3, 10), []),
}


def alone(command):
    return timed(lambda: run("bash", "-c", command, ok=(0, 5)))


def staggered(commands):
    """Overlapping runs, to record, and to find a peer's slowest shard. That one is then timed alone."""
    with ThreadPoolExecutor(len(commands)) as pool:
        futures = []
        for command in commands:
            futures.append(pool.submit(alone, command))
            time.sleep(0.4)
    return [future.result() for future in futures]


def compare(name, lead, waived):
    stores = ["--store-durations --durations-path=peer.json", "--balance-store", "--shardctl-record=first"]
    staggered([f"pytest -q {option}" for option in stores])
    run("shardctl", "durations", "update", "first")
    if waived:
        run("shardctl", "waive", 1, *waived)
    options = ("--splits", SHARDS, "--splitting-algorithm", "setup_aware")
    run("shardctl", "plan", *options, "-o", "plan.json")
    split = f"--splits {SHARDS} --group {{}} --durations-path=peer.json --splitting-algorithm"
    peers = {
        "least_duration": f"{split} least_duration",
        "chunks": f"{split} duration_based_chunks",
        "pytest-balance": f"--balance --balance-node-total {SHARDS} --balance-node-index $(({{}} - 1))",
        "pytest-fsplit": f"--fsplits {SHARDS} --fgroup {{}} --fsplit-durations-path=peer.json",
    }
    slowest = {}
    for peer, words in peers.items():
        shards = [f"pytest {words.format(group + 1)}" for group in range(SHARDS)]
        slowest[peer] = alone(max(zip(staggered(shards), shards, strict=True))[1])
    command = ("shardctl", "command", "--plan", "plan.json", "--format=shell")
    ours = max(map(alone, run(*command).splitlines()))
    staggered(run(*command, "--record=r").splitlines())  # apart, since the peers record nothing
    run("shardctl", "verify", "r", "--plan", "plan.json")
    shards = json.loads(run("shardctl", "report", "r", "--plan", "plan.json", "--format", "json"))["shards"]
    error = max(abs(shard["predicted"] / shard["actual"] - 1) for shard in shards)
    start_up, whole = *best(["pytest", "--collect-only", "-qq"], rounds=3), alone("pytest")
    print(f"{name}: {', '.join(f'{peer} {seconds:.1f} s' for peer, seconds in slowest.items())}")
    show("  the best peer / setup_aware", min(slowest.values()), ours, at_least=lead)
    show("  setup_aware / the bound", ours, start_up + (whole - start_up) / SHARDS, at_most=lead and 1.15)
    print(f"  worst prediction: {error:.1%} off  (target <= 10%)")


for name, (lead, make, waived) in SUITES.items():
    if name in (sys.argv[1:] or SUITES):
        with scratch():
            make()
            compare(name, lead, waived)
