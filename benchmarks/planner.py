"""How long setup_aware takes to plan. Durations files given as arguments are compared with least_duration."""

import gc
import random
import sys
from collections import defaultdict
from pathlib import Path

from common import best, run, scratch, show, suite_of, write
from pytest_split.algorithms import Algorithms

from shardctl.durations.file import load_durations
from shardctl.durations.setups import LearnedSetup
from shardctl.sharding.algorithms import LeastDuration
from shardctl.sharding.setup_aware.algorithm import setup_aware
from shardctl.sharding.setup_aware.costs import Costs
from shardctl.suite.setups import Setup
from shardctl.suite.tests import Test

TESTS = 100_000
TESTS_PER_FILE = 100
SHARDS = 64


class Item:
    """As much of a pytest item as pytest-split looks at."""

    def __init__(self, nodeid):
        self.nodeid = nodeid

    def __repr__(self):
        return f"<Function {self.nodeid.rpartition('::')[2]}>"


def model(number):
    return Setup(f"model{number}", node="", params="")


def database(file):
    return Setup("db", node=f"tests/test_{file}.py", params="")


def one_model(file, chance):
    return [model(chance.randrange(2000))]


def database_and_nearby_model(file, chance):
    return [database(file), model((file + chance.randrange(5)) % 1000)]


def database_and_any_model(file, chance):
    return [database(file), model(chance.randrange(1000))]


def five_models(file, chance):
    return [model(number) for number in chance.sample(range(2000), 5)]


def database_and_any_parameter(file, chance):
    return [database(file), Setup("model", node="", params=str(chance.randrange(1000)))]


# Each function draws the set-ups of one test in a numbered file.
NEEDS = {
    "one a test": one_model,
    "a module's and a nearby model": database_and_nearby_model,
    "a module's and any model": database_and_any_model,
    "five of any": five_models,
    "a module's and any parameter of one model": database_and_any_parameter,
}


def made_up_suite(draw_needs):
    """Its durations, and its learned set-ups."""
    chance = random.Random(0)
    ids = [f"tests/test_{n // TESTS_PER_FILE}.py::test_{n % 10}[{n}]" for n in range(TESTS)]
    durations = {test: chance.lognormvariate(-2, 1.5) for test in ids}
    needers = defaultdict(list)
    for number, test in enumerate(ids):
        for setup in draw_needs(number // TESTS_PER_FILE, chance):
            needers[setup].append(test)
    learned = {setup: LearnedSetup(chance.lognormvariate(0.5, 1), tests) for setup, tests in needers.items()}
    return durations, learned


def planned(splits, costs):
    return [shard.tests for shard in setup_aware(splits, costs)]


def slowest(costs, shards):
    return max(costs.time(tests) for tests in shards)


def time_planning(label, draw_needs):
    durations, learned = made_up_suite(draw_needs)
    tests = [Test(test, test) for test in durations]
    items = [Item(test) for test in durations]
    gc.freeze()  # so that neither side pays for scanning the other's input
    ours, theirs = best(
        lambda: setup_aware(SHARDS, Costs(tests, durations, learned)),
        lambda: Algorithms.least_duration.value(SHARDS, items, durations),
        rounds=3,
    )
    show(
        f"planning {TESTS:,} tests, {len(learned):,} fixtures, {label} / pytest-split",
        ours,
        theirs,
        at_most=3,
    )
    costs = Costs(tests, durations, learned)
    show(
        f"  its slowest shard / a {SHARDS}th of the suite",
        slowest(costs, planned(SHARDS, costs)),
        costs.total() / SHARDS,
    )


def compare_with_least_duration(path):
    """Without any set-up, setup_aware must do as well."""
    durations = load_durations(path)
    ids = list(durations)
    costs = Costs([Test(test, test) for test in ids], durations, learned={})
    ours = {}
    theirs = {}
    for splits in (2, 4, 8, 16, 64):
        ours[splits] = slowest(costs, planned(splits, costs))
        theirs[splits] = slowest(costs, LeastDuration(splits, costs.seconds).groups(lambda index: ids[index]))
    worst = max(ours, key=lambda splits: ours[splits] / theirs[splits])
    label = f"{path.name}: setup_aware / least_duration, the worst of 2 to 64 shards"
    show(label, ours[worst], theirs[worst], at_most=1.02)


def seconds_to_plan_a_list(tests):
    """pytest has to collect the list's files, for their markers."""
    with scratch():
        write("list.txt", "\n".join(suite_of(tests // TESTS_PER_FILE, functions=10, cases=10)))
        plan = ["shardctl", "plan", f"--splits={SHARDS}", "--splitting-algorithm=setup_aware"]
        run(*plan, "--test-list=list.txt")
        return best([*plan, "--test-list=list.txt"], rounds=2)[0]


def main():
    for label, draw_needs in NEEDS.items():
        time_planning(label, draw_needs)
    whole, tenth = seconds_to_plan_a_list(TESTS), seconds_to_plan_a_list(TESTS // 10)
    show(f"plan --test-list, {TESTS:,} tests / a tenth of them", whole, tenth, at_most=12)
    for argument in sys.argv[1:]:
        compare_with_least_duration(Path(argument))


if __name__ == "__main__":
    main()
