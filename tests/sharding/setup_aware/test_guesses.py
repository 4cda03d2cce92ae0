from made_up_costs import costs_of, session_setup

from shardctl.durations.setups import LearnedSetup


def seconds_of(test, costs):
    return costs.seconds[index_of(test, costs)]


def setups_of(test, costs):
    return [costs.setups[number] for number in costs.needs[index_of(test, costs)]]


def index_of(test, costs):
    return [known.id for known in costs.tests].index(test)


def test_an_unknown_test_is_like_its_siblings():
    model = session_setup("model")
    costs = costs_of(
        durations={"a.py::big[1]": 100, "a.py::big[2]": 200, "a.py::small": 3, "b.py::t": 1},
        learned={model: LearnedSetup(seconds=50, tests=["a.py::big[1]", "a.py::big[2]"])},
        unknown=["a.py::big[3]", "a.py::new"],
    )
    # A new case is like the other cases of its function.
    assert seconds_of("a.py::big[3]", costs) == (100 + 200) / 2
    assert setups_of("a.py::big[3]", costs) == [model]
    # A new function is like the tests of its file, and not all of those need the model.
    assert seconds_of("a.py::new", costs) == (100 + 200 + 3) / 3
    assert setups_of("a.py::new", costs) == []


def test_an_unknown_test_needs_the_instance_that_its_parameter_names():
    model_x = session_setup("model", params="model=x")
    model_y = session_setup("model", params="model=y")
    tests_of_x = ["a.py::old[x-1]", "a.py::old[x-2]"]
    tests_of_y = ["a.py::old[y-1]", "a.py::old[y-2]"]
    costs = costs_of(
        durations=dict.fromkeys(tests_of_x + tests_of_y, 1),
        learned={model_x: LearnedSetup(50, tests_of_x), model_y: LearnedSetup(50, tests_of_y)},
        unknown=["a.py::new[y]", "a.py::new[1]"],
    )
    assert setups_of("a.py::new[y]", costs) == [model_y]
    assert setups_of("a.py::new[1]", costs) == []
