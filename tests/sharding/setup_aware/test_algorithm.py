from collections import Counter

from made_up_costs import costs_of, shards_of

from shardctl.durations.setups import LearnedSetup
from shardctl.suite.setups import Setup

AWARE = ("--splitting-algorithm", "setup_aware")


def test_a_group_is_divided_when_paying_twice_is_sooner():
    sharing = [f"a.py::t{n}" for n in range(10)]
    fixture = Setup("f", node="a.py", params="")
    costs = costs_of(
        dict.fromkeys([*sharing, "b.py::t"], 1), {fixture: LearnedSetup(seconds=1, tests=sharing)}
    )
    first, second = shards_of(2, costs)
    for shard in (first, second):
        assert any(costs.tests[index].id in sharing for index in shard)
    six_tests_and_the_fixture = 6 + 1
    assert max(costs.time(first), costs.time(second)) == six_tests_and_the_fixture


def test_tests_that_cost_nothing_are_spread_too():
    costs = costs_of({f"a.py::t{n}": 0 for n in range(100)})
    assert [len(shard) for shard in shards_of(2, costs)] == [50, 50]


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
TESTS = """
    def test_1(model): pass
    def test_2(model): pass
    def test_3(request): request.getfixturevalue("other")
"""


def test_it_learns_plans_and_runs_with_each_set_up_once(project):
    project.write("conftest.py", CONFTEST)
    project.write("test_a.py", TESTS)
    project.write("test_b.py", TESTS)
    project.pytest("--shardctl-record=first")
    project("durations", "update", "first")
    project.write(".test_durations", dict.fromkeys(project.collected(), 0.001))
    assert "setup_aware would take" in project("plan", "--splits", 3).out

    (project / "setups.log").unlink()
    for line in project("command", "--splits", 3, *AWARE, "--record", "second").lines:
        project.execute(line)
    assert Counter(project.read("setups.log").split()) == {"x": 1, "y": 1, "other": 1}
    assert "10 tests ran exactly once" in project("verify", "second").out

    plan = f"shardctl plan --splits 2 {' '.join(AWARE)} --format json"
    assert project.bash(f"PYTHONHASHSEED=1 {plan}").json == project.bash(f"PYTHONHASHSEED=2 {plan}").json
