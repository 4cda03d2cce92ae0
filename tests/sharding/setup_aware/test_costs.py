from made_up_costs import costs_of, session_setup

from shardctl.durations.setups import LearnedSetup
from shardctl.sharding.setup_aware.costs import Costs
from shardctl.suite import tests as suite
from shardctl.suite.grammar import parse_line
from shardctl.suite.setups import Setup


def test_a_class_fixture_is_set_up_again_for_each_inner_class():
    tests = ["a.py::T::t", "a.py::T::A::t", "a.py::T::B::t"]
    outer, inner_a, inner_b = range(3)
    fixture = Setup("f", node="a.py::T", params="")
    costs = costs_of(dict.fromkeys(tests, 0), {fixture: LearnedSetup(seconds=1, tests=tests)})
    # It lasts through the inner classes only if a test of the outer class set it up.
    assert costs.time([outer, inner_a, inner_b]) == 1
    assert costs.time([inner_a, inner_b]) == 2


def test_an_isolated_test_pays_for_its_own_set_ups():
    tests = [
        suite.Test("a.py::a", "a.py::a", entry=parse_line("a.py::a ISOLATION")),
        suite.Test("a.py::b", "a.py::b", entry=parse_line("a.py::b")),
    ]
    durations = {"a.py::a": 1, "a.py::b": 1}
    costs = Costs(tests, durations, {session_setup("model"): LearnedSetup(seconds=10, tests=list(durations))})
    assert costs.time([0, 1]) == 2 * (10 + 1)
