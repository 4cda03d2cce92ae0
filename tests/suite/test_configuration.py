"""`select` from a list gives pytest-split's shard, however pytest is configured."""

import pytest
from support import ran

FIRST_OF_TWO = ("--splits", 2, "--group", 1, "--test-list", "l.txt")
DROPS_SLOW = (
    "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if 'slow' not in i.name]"
)
CONFIGURATIONS = {
    "no spaces": {"pytest.ini": '[pytest]\naddopts=-m "not slow"'},
    "joined": {"pytest.ini": '[pytest]\naddopts = -ra -lm"not slow"'},
    "after a comment": {"tox.ini": "[pytest]\naddopts =\n    -l\n# why\n    -k 'not slow'"},
    "in another section first": {"setup.cfg": "[other]\naddopts = -l\n[tool:pytest]\naddopts: -k 'not slow'"},
    "a dotted key": {"pyproject.toml": "[tool]\npytest.ini_options.addopts = ['-m', 'not slow']"},
    "a heading in a comment": {
        "pyproject.toml": "# [tool.pytest]",
        "tox.ini": "[pytest]\naddopts=-k 'not slow'",
    },
    "deselected": {"pytest.ini": "[pytest]\naddopts=--deselect=test_a.py::test_slow"},
    "a conftest's hook": {"conftest.py": DROPS_SLOW},
    "a plugin": {"pytest.ini": "[pytest]\npythonpath=.\naddopts=-p drops", "drops.py": DROPS_SLOW},
    "an override": {"shardctl.yaml": "pytest: {args: [-o, \"addopts=-k 'not slow'\"]}"},
}


@pytest.fixture
def listed(project):
    project.write(
        "test_a.py",
        "import pytest\n@pytest.mark.slow\ndef test_slow(): pass\ndef test_b(): pass\ndef test_c(): pass",
    )
    durations = {"test_a.py::test_slow": 9, "test_a.py::test_b": 5, "test_a.py::test_c": 1}
    project.write(".test_durations", durations)
    project.write("l.txt", "\n".join(durations))
    return project


@pytest.mark.parametrize("spelling", CONFIGURATIONS)
def test_what_deselects_a_test_is_seen(listed, spelling, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(listed.root))
    for name, text in CONFIGURATIONS[spelling].items():
        listed.write(name, text)
    really_ran = list(ran(listed.execute(listed("command", *FIRST_OF_TWO).out, "-v").out))
    assert listed("select", *FIRST_OF_TWO).lines == really_ran == ["test_a.py::test_b"]


def test_a_fixtures_parameters_are_seen(project):
    project.write("conftest.py", "import pytest\n@pytest.fixture(params=[1, 2])\ndef size(): pass")
    project.write("test_a.py", "def test_a(size): pass")
    project.write("l.txt", "test_a.py::test_a")
    assert project("select", *FIRST_OF_TWO).lines == ["test_a.py::test_a[1]"]


def test_a_collected_list_follows_the_configuration(listed, monkeypatch):
    listed("collect", "-o", "l.txt")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k 'not slow'")
    assert listed("select", *FIRST_OF_TWO).lines == ["test_a.py::test_b"]
    listed.write("other.json", {"test_a.py::test_b": 1, "test_a.py::test_c": 2})
    listed.write("pytest.ini", "[pytest]\naddopts=--durations-path other.json")
    assert listed("select", *FIRST_OF_TWO).lines == ["test_a.py::test_c"]
    for addopts in ("-k b", "-o python_functions=test_b", "test_a.py::test_b"):
        listed.write("pytest.ini", f"[pytest]\naddopts={addopts}")
        assert "Collect it again" in listed.refused("select", *FIRST_OF_TWO)


def test_a_shell_variable_that_may_choose_tests_is_refused(listed):
    select = ("select", "--test-list", "l.txt", "--assume-functions", "--pytest-command")
    assert "by $MORE" in listed.refused(*select, "pytest -v $MORE --splits 2 --group 1")
    assert listed(*select, "pytest --output-dir $OUT --splits 2 --group 1").lines == ["test_a.py::test_slow"]
