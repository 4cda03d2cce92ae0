"""How long setup_aware takes to plan. Durations files given as arguments are compared with least_duration."""

import gc
import random
import sys
from pathlib import Path

from common import best, show
from pytest_split.algorithms import Algorithms

from shardctl.durations.file import load_durations
from shardctl.durations.setups import Learned
from shardctl.sharding.algorithms import LeastDuration
from shardctl.sharding.setup_aware.algorithm import setup_aware
from shardctl.sharding.setup_aware.costs import Costs
from shardctl.suite.setups import Setup
from shardctl.suite.tests import Test


class Item:
    def __init__(self, nodeid):
        self.nodeid = nodeid

    def __repr__(self):
        return f"<Function {self.nodeid.rpartition('::')[2]}>"


def planning(label, needs_of):
    chance = random.Random(0)
    ids = [f"tests/test_{n // 100}.py::test_{n % 10}[{n}]" for n in range(100_000)]
    durations = {test: chance.lognormvariate(-2, 1.5) for test in ids}
    needers = {}
    for number, test in enumerate(ids):
        for setup in needs_of(number // 100, chance):
            needers.setdefault(setup, []).append(test)
    learned = {setup: Learned(chance.lognormvariate(0.5, 1), tests) for setup, tests in needers.items()}
    tests, items = [Test(test, test) for test in ids], list(map(Item, ids))
    gc.freeze()
    times = best(
        lambda: setup_aware(64, Costs(tests, durations, learned)),
        lambda: Algorithms.least_duration.value(64, items, durations),
        rounds=3,
    )
    show(f"planning 100,000 tests, {len(learned):,} fixtures, {label} / pytest-split", *times, at_most=3)
    costs = Costs(tests, durations, learned)
    show(
        "  its slowest shard / a 64th of the suite",
        max(map(costs.time, setup_aware(64, costs))),
        costs.total() / 64,
    )


def session(number):
    return Setup(f"model{number}", "", "")


def module(file):
    return Setup("db", f"tests/test_{file}.py", "")


planning("one a test", lambda file, chance: [session(chance.randrange(2000))])
planning(
    "a module's and a nearby model",
    lambda file, chance: [module(file), session((file + chance.randrange(5)) % 1000)],
)
planning("a module's and any model", lambda file, chance: [module(file), session(chance.randrange(1000))])
planning("five of any", lambda file, chance: [session(n) for n in chance.sample(range(2000), 5)])
planning(
    "a module's and any parameter of one model",
    lambda file, chance: [module(file), Setup("model", "", str(chance.randrange(1000)))],
)

for path in map(Path, sys.argv[1:]):
    durations = load_durations(path)
    costs, worst = Costs([Test(test, test) for test in durations], durations, {}), (0, 1)
    for splits in (2, 4, 8, 16, 64):
        plain = LeastDuration(splits, costs.seconds).groups(list(durations).__getitem__)
        pair = [max(map(costs.time, groups)) for groups in (setup_aware(splits, costs), plain)]
        worst = max(worst, pair, key=lambda pair: pair[0] / pair[1])
    show(f"{path.name}: setup_aware / least_duration, the worst of 2 to 64 shards", *worst, at_most=1.02)
