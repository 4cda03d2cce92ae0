"""Which tests need which set-ups, as `durations update` learns it from real runs."""

import json
from unittest.mock import Mock

import pytest

from shardctl.plugin.labels import label

HEAD = "import time, pytest\n"
MODEL = HEAD + "@pytest.fixture(scope='session')\ndef model(request): time.sleep(0.1)\n"


def learned(project):
    """The names of the tests that need each set-up. Cheap ones may show up by chance."""
    project.pytest("--shardctl-record=r")
    project("durations", "update", "r")
    rows = json.loads(project.read(".test_durations.setups.json"))["setups"]
    return sorted(
        [test.rpartition("::")[2] for test in row["tests"]] for row in rows if row["seconds"] >= 0.1
    )


def test_a_fixture_that_others_extend_or_fetch(project):
    project.write("conftest.py", MODEL)
    fixtures = {
        "a": "@pytest.fixture\ndef model(model): pass",
        "b": "@pytest.fixture(scope='module')\ndef model(model): pass",
        "c": "@pytest.fixture(scope='module')\ndef client(request): request.getfixturevalue('model')",
    }
    for name, fixture in fixtures.items():
        uses = "client" if name == "c" else "model"
        tests = "".join(f"def test_{name}{n}({uses}): pass\n" for n in (1, 2))
        project.write(f"test_{name}.py", f"{HEAD}{fixture}\n{tests}def test_plain(): pass")
    assert [f"test_{name}{n}" for name in "abc" for n in (1, 2)] in learned(project)


def test_objects_as_parameters_are_told_apart_by_content(project):
    project.write("conftest.py", MODEL)
    project.write(
        "sizes.py", "class Size:\n    def __init__(self, n): self.n = n\nS, L = Size(1), Size('secret')"
    )
    project.write("pytest.ini", "[pytest]\npythonpath = .")
    for name, params in (("a", "S"), ("b", "L, S")):
        mark = f"@pytest.mark.parametrize('model', [{params}], indirect=True)"
        project.write(f"test_{name}.py", f"{HEAD}from sizes import *\n{mark}\ndef test_{name}(model): pass")
    assert learned(project) == [["test_a[model0]", "test_b[model1]"], ["test_b[model0]"]]
    assert "secret" not in project.read(".test_durations.setups.json")


def test_labels_do_not_depend_on_the_order_of_a_set():
    assert label(("e", {8, 0})) == label(("e", {0, 8})) != label(("e", {0, 9}))


class array:
    """reprlib goes by a type's name."""


class Touchy:
    __slots__ = ()

    def __getattr__(self, name):
        raise KeyError(name)


class Config:
    def __init__(self, size):
        self.engine, self.itself = {"parallel": {"size": size}}, self


def test_any_value_has_a_label_that_is_free_of_addresses():
    for make in (array, Touchy, Mock, lambda: {"n": 7**9000}, lambda: Config(1)):
        one, other = make(), make()
        assert label(one) == label(other)
    assert label(Config(1)) != label(Config(2))


@pytest.mark.parametrize("hook", ["setup_module", "teardown_module"])
def test_what_a_package_sets_up_or_tears_down(project, hook):
    project.write("pkg/__init__.py", HEAD + f"def {hook}(): time.sleep(0.1)")
    project.tests("pkg/test_a.py", "test_1", "test_2")
    project.tests("test_b.py", "test_3")
    assert learned(project) == [["test_1", "test_2"]]


def test_a_fixture_that_skips_in_the_end_costs_time_but_erases_none(project):
    project.write("test_a.py", "def test_1(model): pass\ndef test_2(model): pass\ndef test_3(): pass")
    project.write("conftest.py", MODEL.replace("0.1)", "0.1); pytest.skip()"))
    assert learned(project) == [["test_1", "test_2"]]
    file = json.loads(project.read(".test_durations.setups.json"))
    file["setups"][0]["seconds"] = 60
    project.write(".test_durations.setups.json", file)
    learned(project)
    assert json.loads(project.read(".test_durations.setups.json")) == file
