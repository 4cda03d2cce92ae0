import json
from collections import Counter, defaultdict
from itertools import compress
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_costs import costs_of, session_setup, shards_of

from shardctl.durations.setups import LearnedSetup
from shardctl.sharding.setup_aware.ordering import cheapest_order
from shardctl.suite.setups import Setup

AWARE = ("--splitting-algorithm", "setup_aware")


def test_files_that_share_an_instance_follow_each_other():
    learned = {
        session_setup("model", "x"): LearnedSetup(seconds=5, tests=["a.py::t", "c.py::t"]),
        session_setup("model", "y"): LearnedSetup(seconds=5, tests=["b.py::t"]),
    }
    durations = {}
    for file in ("a.py", "b.py", "c.py"):
        tests = [f"{file}::plain", f"{file}::t"]
        learned[Setup("db", node=file, params="")] = LearnedSetup(seconds=10, tests=tests)
        durations |= dict.fromkeys(tests, 0)
    costs = costs_of(durations, learned)
    (shard,) = shards_of(1, costs)
    each_set_up_once = 3 * 10 + 2 * 5
    assert costs.time(shard) == each_set_up_once


class Fixture(NamedTuple):
    name: str
    node: str
    #: Each letter is an instance.
    params: str
    seconds: float


FIXTURES = [
    Fixture("engine", node="", params="xy", seconds=6),
    Fixture("model", node="", params="abc", seconds=5),
    Fixture("db", node="{file}", params="-", seconds=2),
    Fixture("conn", node="{file}::T", params="12", seconds=4),
]
MOST_TESTS = 25


@st.composite
def any_costs(draw):
    """Tests that take no time, in three files. Each needs one instance of each fixture, or none."""
    durations = {}
    needers = defaultdict(list)
    for number in range(draw(st.integers(1, MOST_TESTS))):
        file = draw(st.sampled_from(["a.py", "b.py", "c.py"]))
        instances = {fixture.name: draw(st.sampled_from([*fixture.params, None])) for fixture in FIXTURES}
        test = f"{file}::T::t{number}" if instances["conn"] else f"{file}::t{number}"
        durations[test] = 0
        for fixture in FIXTURES:
            if params := instances[fixture.name]:
                setup = Setup(fixture.name, fixture.node.format(file=file), params)
                needers[setup, fixture.seconds].append(test)
    learned = {setup: LearnedSetup(seconds, tests) for (setup, seconds), tests in needers.items()}
    return costs_of(durations, learned)


@settings(max_examples=60)
@given(costs=any_costs(), is_in_shard=st.lists(st.booleans(), min_size=MOST_TESTS, max_size=MOST_TESTS))
def test_a_shard_pays_for_no_more_than_the_planner_counts(costs, is_in_shard):
    order = cheapest_order(costs, groups=[])
    prices = order.payments.prices
    assert sorted(order.tests) == list(range(len(costs.tests)))
    assert costs.time(order.tests) == sum(prices) / 1e6

    shard = list(compress(order.tests, is_in_shard))
    counted = set().union(*compress(order.payments.needs, is_in_shard))
    assert costs.time(shard) <= sum(prices[payment] for payment in counted) / 1e6


CROSSED_FIXTURES = """
    import time, pytest
    def started(name, seconds):
        with open("setups.log", "a") as log:
            print(name, file=log)
        time.sleep(seconds)
    @pytest.fixture(scope="session", params="xy")
    def model(request): started("model", {model})
    @pytest.fixture(scope="module")
    def db(): started("db", {db})
"""


@pytest.mark.parametrize(
    ("seconds", "times_made"),
    [
        pytest.param({"model": 0.3, "db": 0.06}, {"model": 2, "db": 4}, id="dear-model"),
        pytest.param({"model": 0.06, "db": 0.3}, {"model": 4, "db": 2}, id="dear-db"),
    ],
)
def test_crossed_fixtures_are_set_up_as_predicted_and_the_cheaper_one_is_repeated(
    project, seconds, times_made
):
    project.write("conftest.py", CROSSED_FIXTURES.format(**seconds))
    for name in "ab":
        project.write(f"test_{name}.py", "def test_1(model, db): pass\ndef test_2(model, db): pass")
    project.pytest("--shardctl-record=r")
    project("durations", "update", "r")

    # Free what was learned of this machine's jitter.
    learned = json.loads(project.read(".test_durations.setups.json"))
    for setup in learned["setups"]:
        (fixture,) = (name for name in seconds if setup["fixture"].endswith(name))
        setup["seconds"] = seconds[fixture]
    project.write(".test_durations.setups.json", learned)
    project.write(".test_durations", dict.fromkeys(project.collected(), 0))

    (project / "setups.log").unlink()
    project.execute(project("command", "--splits", 1, *AWARE).out)
    assert Counter(project.read("setups.log").split()) == times_made
    predicted = project("plan", "--splits", 1, *AWARE, "--format", "json").json["slowest"]
    assert predicted == pytest.approx(sum(times_made[name] * seconds[name] for name in seconds))
