"""Which tests need which set-ups, as `durations update` learns it from real runs."""

import json

import pytest

SETUPS_FILE = ".test_durations.setups.json"
SLOW_SECONDS = 0.1
IMPORTS = "import time, pytest\n"
MODEL = f"{IMPORTS}@pytest.fixture(scope='session')\ndef model(request):\n    time.sleep({SLOW_SECONDS})\n"


@pytest.fixture
def users_of_slow_setups(project, learn_setups):
    """Records a run, and gives the names of the tests that need each slow set-up.

    Cheap set-ups are left out, since they may show up by chance.
    """

    def run():
        project.pytest("--shardctl-record=r")
        slow = [row for row in learn_setups() if row["seconds"] >= SLOW_SECONDS]
        return sorted([test.rpartition("::")[2] for test in row["tests"]] for row in slow)

    return run


def test_a_fixture_that_others_extend_or_fetch(project, users_of_slow_setups):
    def write_file(letter, fixture, used):
        tests = f"def test_{letter}1({used}): pass\ndef test_{letter}2({used}): pass\ndef test_plain(): pass"
        project.write(f"test_{letter}.py", f"{IMPORTS}{fixture}\n{tests}")

    project.write("conftest.py", MODEL)
    write_file("a", "@pytest.fixture\ndef model(model): pass", used="model")
    write_file("b", "@pytest.fixture(scope='module')\ndef model(model): pass", used="model")
    fetching = "@pytest.fixture(scope='module')\ndef client(request): request.getfixturevalue('model')"
    write_file("c", fetching, used="client")
    assert ["test_a1", "test_a2", "test_b1", "test_b2", "test_c1", "test_c2"] in users_of_slow_setups()


def test_objects_as_parameters_are_told_apart_by_content(project, users_of_slow_setups):
    sizes = """
        class Size:
            def __init__(self, n): self.n = n
        SMALL, LARGE = Size(1), Size('secret')
    """
    project.write("conftest.py", MODEL)
    project.write("sizes.py", sizes)
    project.write("pytest.ini", "[pytest]\npythonpath = .")
    for name, params in (("test_a", "SMALL"), ("test_b", "LARGE, SMALL")):
        mark = f"@pytest.mark.parametrize('model', [{params}], indirect=True)"
        project.write(f"{name}.py", f"{IMPORTS}from sizes import *\n{mark}\ndef {name}(model): pass")
    need_small = ["test_a[model0]", "test_b[model1]"]
    need_large = ["test_b[model0]"]
    assert users_of_slow_setups() == [need_small, need_large]
    assert "secret" not in project.read(SETUPS_FILE)


@pytest.mark.parametrize("hook", ["setup_module", "teardown_module"])
def test_what_a_package_sets_up_or_tears_down(project, users_of_slow_setups, hook):
    project.write("pkg/__init__.py", f"{IMPORTS}def {hook}(): time.sleep({SLOW_SECONDS})")
    project.tests("pkg/test_a.py", "test_1", "test_2")
    project.tests("test_b.py", "test_3")
    assert users_of_slow_setups() == [["test_1", "test_2"]]


def test_a_fixture_that_skips_in_the_end_costs_time_but_erases_none(project, users_of_slow_setups):
    project.write("test_a.py", "def test_1(model): pass\ndef test_2(model): pass\ndef test_3(): pass")
    project.write("conftest.py", MODEL + "    pytest.skip()\n")
    assert users_of_slow_setups() == [["test_1", "test_2"]]

    from_a_full_setup = json.loads(project.read(SETUPS_FILE))
    from_a_full_setup["setups"][0]["seconds"] = 60
    project.write(SETUPS_FILE, from_a_full_setup)
    users_of_slow_setups()
    assert [setup["seconds"] for setup in json.loads(project.read(SETUPS_FILE))["setups"]] == [60]
