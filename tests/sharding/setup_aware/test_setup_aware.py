import itertools
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import WAIVES

from shardctl.durations.setups import Learned
from shardctl.sharding.algorithms import LeastDuration
from shardctl.sharding.setup_aware.algorithm import setup_aware
from shardctl.sharding.setup_aware.costs import Costs
from shardctl.sharding.setup_aware.ordering import cheapest_order
from shardctl.sharding.setup_aware.packing import pack
from shardctl.suite import tests as suite
from shardctl.suite.grammar import parse_line
from shardctl.suite.setups import Setup

AWARE = ("--splitting-algorithm", "setup_aware")


def slowest(shards, work, needs, cost):
    return max(
        sum(work[u] for u in units) + sum(cost[s] for s in {s for u in units for s in needs[u]})
        for units in shards
    )


units = st.tuples(
    st.integers(0, 5000), st.frozensets(st.integers(0, 3), max_size=3).map(lambda s: tuple(sorted(s)))
)
prices = st.lists(st.integers(0, 20_000), min_size=4, max_size=4)


@settings(max_examples=60)
@given(st.integers(1, 5), st.lists(units, min_size=1, max_size=40), prices)
def test_every_unit_is_placed_once_and_never_worse_than_least_duration(splits, drawn, cost):
    work, needs = zip(*drawn, strict=True)
    shards = pack(splits, work, needs, cost)
    assert len(shards) == splits and sorted(itertools.chain(*shards)) == list(range(len(work)))
    plain = LeastDuration(splits, work).groups(str)
    assert slowest(shards, work, needs, cost) <= slowest(plain, work, needs, cost)


@settings(max_examples=40)
@given(st.lists(units, min_size=1, max_size=8), prices)
def test_small_cases_come_near_the_true_optimum(drawn, cost):
    work, needs = zip(*drawn, strict=True)
    every = (
        [[u for u, s in enumerate(way) if s == shard] for shard in (0, 1)]
        for way in itertools.product((0, 1), repeat=len(work))
    )
    best = min(slowest(shards, work, needs, cost) for shards in every)
    assert slowest(pack(2, work, needs, cost), work, needs, cost) <= 1.2 * best


def costs(durations, setups=(), unknown=()):
    tests = [suite.Test(test, test) for test in (*durations, *unknown)]
    return Costs(
        tests, durations, {Setup(*key): Learned(seconds, needers) for key, seconds, needers in setups}
    )


def test_a_group_is_divided_when_paying_twice_is_sooner():
    durations = {f"a.py::t{n}": 1 for n in range(10)} | {"b.py::t": 1}
    model = costs(durations, [(("f", "a.py", ""), 1, list(durations)[:10])])
    groups = setup_aware(2, model)
    assert sum(min(group) < 10 for group in groups) == 2
    assert max(map(model.time, groups)) == 7


def test_tests_that_cost_nothing_are_spread_too():
    assert list(map(len, setup_aware(2, costs({f"a.py::t{n}": 0 for n in range(100)})))) == [50, 50]


def test_a_divided_group_is_spread_evenly():
    shards = pack(3, [10] * 40 + [300], [(0,)] * 40 + [()], [50])
    assert sorted(map(len, shards)) == [1, 20, 20]


def test_an_unknown_test_is_like_its_siblings():
    durations = {"a.py::big[1]": 100, "a.py::big[2]": 200, "a.py::small": 3, "b.py::t": 1}
    model = costs(
        durations, [(("model", "", ""), 50, ["a.py::big[1]", "a.py::big[2]"])], ["a.py::big[3]", "a.py::new"]
    )
    assert (model.seconds[4:], model.needs[4:]) == ([150, 101], [(0,), ()])


def test_an_unknown_test_needs_the_instance_that_its_parameter_names():
    setups = [(("model", "", f"model={p}"), 50, [f"a.py::old[{p}-{n}]" for n in (1, 2)]) for p in "xy"]
    model = costs(
        {test: 1 for *_, tests in setups for test in tests}, setups, ["a.py::new[y]", "a.py::new[1]"]
    )
    assert model.needs[4:] == [(1,), ()]


def test_files_that_share_an_instance_follow_each_other():
    uses = {"a.py": "x", "b.py": "y", "c.py": "x"}
    setups = [(("db", file, ""), 10, [f"{file}::plain", f"{file}::t"]) for file in uses]
    setups += [(("model", "", p), 5, [f"{file}::t" for file in uses if uses[file] == p]) for p in "xy"]
    model = costs({test: 0 for *_, tests in setups for test in tests}, setups)
    assert model.time(setup_aware(1, model)[0]) == 40


def test_a_class_fixture_is_set_up_again_for_each_inner_class():
    tests = ["a.py::T::t", "a.py::T::A::t", "a.py::T::B::t"]
    model = costs(dict.fromkeys(tests, 0), [(("f", "a.py::T", ""), 1, tests)])
    assert (model.time([0, 1, 2]), model.time([1, 2])) == (1, 2)


def test_an_isolated_test_pays_for_its_own_set_ups():
    tests = [
        suite.Test(name, name, entry=parse_line(name + tail))
        for name, tail in (("a.py::a", " ISOLATION"), ("a.py::b", ""))
    ]
    model = Costs(
        tests, {"a.py::a": 1, "a.py::b": 1}, {Setup("m", "", ""): Learned(10, ["a.py::a", "a.py::b"])}
    )
    assert model.time([0, 1]) == 22


def test_declared_groups_stay_whole_and_in_order():
    durations = {f"a.py::Test{c}::t{n}": 1 + n for c in "AB" for n in range(4)} | {
        f"b.py::t{n}": 1 for n in range(4)
    }
    groups = setup_aware(6, costs(durations), ["*::Test*", "b.py"])
    assert sorted(filter(None, groups)) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]


FIXTURES = [("engine", "", "xy"), ("model", "", "abc"), ("db", "{file}", "-"), ("conn", "{file}::T", "12")]
drawn_tests = st.lists(
    st.tuples(st.sampled_from("abc"), st.tuples(*[st.integers(0, 3)] * 4)), min_size=1, max_size=25
)


@settings(max_examples=60)
@given(drawn_tests, st.lists(st.booleans(), min_size=25, max_size=25))
def test_a_shard_pays_for_no_more_than_the_planner_counts(drawn, chosen):
    durations, needers = {}, {}
    for number, (file, picks) in enumerate(drawn):
        test = f"{file}.py::{'T::' * (picks[3] < 2)}t{number}"
        durations[test] = 0
        for (name, node, params), pick in zip(FIXTURES, picks, strict=True):
            if pick < len(params):
                needers.setdefault((name, node.format(file=f"{file}.py"), params[pick]), []).append(test)
    model = costs(durations, [(key, len(key[0]), tests) for key, tests in needers.items()])
    order, (needs, prices) = cheapest_order(model, [])
    assert sorted(order) == list(range(len(drawn))) and model.time(order) == sum(prices) / 1e6
    counted = {payment for own in itertools.compress(needs, chosen) for payment in own}
    assert model.time(list(itertools.compress(order, chosen))) <= sum(prices[n] for n in counted) / 1e6


@pytest.mark.parametrize(("model", "db"), [(0.3, 0.06), (0.06, 0.3)])
def test_crossed_fixtures_are_set_up_as_predicted_and_the_cheaper_one_is_repeated(project, model, db):
    source = """
        import time, pytest
        def started(name, seconds):
            with open("setups.log", "a") as log:
                print(name, file=log)
            time.sleep(seconds)
        @pytest.fixture(scope="session", params="xy")
        def model(request): started("model", {})
        @pytest.fixture(scope="module")
        def db(): started("db", {})
    """
    project.write("conftest.py", source.format(model, db))
    for name in "ab":
        project.write(f"test_{name}.py", "def test_1(model, db): pass\ndef test_2(model, db): pass")
    project.pytest("--shardctl-record=r")
    project("durations", "update", "r")
    learned = json.loads(project.read(".test_durations.setups.json"))
    for setup in learned["setups"]:  # free of this machine's jitter
        setup["seconds"] = model if setup["fixture"].endswith("model") else db
    project.write(".test_durations.setups.json", learned)
    project.write(".test_durations", dict.fromkeys(project.collected(), 0))
    (project / "setups.log").unlink()
    project.execute(project("command", "--splits", 1, *AWARE).out)
    paid = Counter(project.read("setups.log").split())
    assert paid == ({"model": 2, "db": 4} if model > db else {"model": 4, "db": 2})
    predicted = project("plan", "--splits", 1, *AWARE, "--format", "json").json["slowest"]
    assert predicted == pytest.approx(paid["model"] * model + paid["db"] * db)


CONFTEST = """
    import time, pytest
    def started(name):
        with open("setups.log", "a") as log:
            print(name, file=log)
        time.sleep(0.3)
    @pytest.fixture(scope="session", params=["x", "y"])
    def model(request):
        started(request.param)
    @pytest.fixture(scope="session")
    def other():
        started("other")
"""


def test_it_learns_plans_and_runs_with_each_set_up_once(project):
    project.write("conftest.py", CONFTEST)
    for name in "ab":
        tests = (
            "def test_1(model): pass\ndef test_2(model): pass\ndef test_3(request): "
            "request.getfixturevalue('other')"
        )
        project.write(f"test_{name}.py", tests)
    project.pytest("--shardctl-record=first")
    project("durations", "update", "first")
    project.write(".test_durations", dict.fromkeys(project.collected(), 0.001))
    assert "setup_aware would take" in project("plan", "--splits", 3).out
    (project / "setups.log").unlink()
    for line in project("command", "--splits", 3, *AWARE, "--record", "second").lines:
        project.execute(line)
    assert Counter(project.read("setups.log").split()) == {"x": 1, "y": 1, "other": 1}
    assert "10 tests ran exactly once" in project("verify", "second").out
    plans = [
        project.bash(f"PYTHONHASHSEED={seed} shardctl plan --splits 2 {' '.join(AWARE)} --format json").json
        for seed in (1, 2)
    ]
    assert plans[0] == plans[1]


def test_markers_bind_tests_and_skipped_ones_are_free(project):
    source = """
        import pytest
        @pytest.mark.xdist_group("db")
        def test_a(): pass
        @pytest.mark.xdist_group(name="db")
        def test_b(): pass
        @pytest.mark.shardctl_together
        class TestC:
            def test_1(self): pass
            def test_2(self): pass
        def test_waived(): pass
    """
    project.write("test_t.py", source)
    project.write(".test_durations", dict.fromkeys(project.collected(), 1) | {"test_t.py::test_waived": 500})
    project.write(WAIVES, "test_t.py::test_waived SKIP (1)\n")
    shards = project("plan", "--splits", 5, *AWARE, "--format", "json").json["shards"]
    assert sorted(shard["estimate"] for shard in shards) == [0, 0, 0, 2, 2]
