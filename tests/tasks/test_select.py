"""`select` names the shard that real pytest and pytest-split run."""

import random

import pytest

FUNCTION_AND_UNITTEST = """
import unittest
def test_z(): pass
class T(unittest.TestCase):
    def test_a(self): pass
"""
FIRST_OF_TWO = ("--splits", 2, "--group", 1)
LEAST = "--splitting-algorithm=least_duration"


def generate(project, seed):
    """Doctests, functions, cases and both kinds of class. The seed also sets the share with a duration."""
    chance = random.Random(seed)
    for number in range(3):
        lines = ['"""\n>>> 1\n1\n"""', "import pytest, unittest"]
        for name in chance.sample("abcdefgh", 5):
            lines.append(
                chance.choice([
                    f"def test_{name}(): pass",
                    f"@pytest.mark.parametrize('x', {{'1', '10', 'a b', '#]'}})\ndef test_{name}(x): pass",
                    f"class Test{name}:\n    def test_{name}(self): pass",
                    f"class Case{name}(unittest.TestCase):\n    def test_{name}(self): pass",
                ])
            )  # fmt: skip
        project.write(f"tests/test_{number}.py", "\n".join(lines))
    project.write("pytest.ini", "[pytest]\naddopts = --doctest-modules\n")
    ids = project.collected()
    project.write(
        ".test_durations", {test: chance.choice([1, 2, 0.5]) for test in ids if chance.random() < seed / 3}
    )


@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize("algorithm", ["least_duration", "duration_based_chunks"])
def test_every_way_of_asking_agrees_with_pytest_split(project, seed, algorithm):
    generate(project, seed)
    project("collect", "-o", "collected.txt")
    project.write("printed.txt", project.pytest("--collect-only", "-q", env={"PYTHONHASHSEED": "0"}).out)
    for group in (1, 3):
        options = ("--splits", 3, "--group", group, f"--splitting-algorithm={algorithm}")
        expected = project.collected(*options)
        assert expected
        for source in ([], ["--test-list", "collected.txt"], ["--test-list", "printed.txt"]):
            assert project("select", *options, *source).lines == expected


def test_ties_go_by_item_class_and_name_not_by_id(project):
    project.tests("a/test_a.py", "test_z")
    project.tests("a/test_b.py", "test_a")
    project.write("b/test_mixed.py", FUNCTION_AND_UNITTEST)
    assert project("select", *FIRST_OF_TWO, "--", "a").lines == ["a/test_b.py::test_a"]
    assert project("select", *FIRST_OF_TWO, "--", "b").lines == ["b/test_mixed.py::test_z"]


def test_looking_writes_none_of_the_projects_files(project):
    project.tests("test_a.py", "test_a")
    project.write(".test_durations", '{"test_a.py::test_a": 5}')
    project.write(
        "pytest.ini", "[pytest]\naddopts = --store-durations --clean-durations --junitxml=out.xml\n"
    )
    project("select", *FIRST_OF_TWO)
    assert project.read(".test_durations") == '{"test_a.py::test_a": 5}'
    assert not (project / "out.xml").exists()


@pytest.mark.parametrize(
    "after",
    [
        "items[:] = [item for item in items if 'b' not in item.name]",
        "items[:] = items[:1]",
        "items.reverse()",
    ],
)
def test_a_wrapper_that_acts_after_the_split(project, after):
    project.tests("test_x.py", *(f"test_{name}" for name in "abcdef"))
    hook = "@pytest.hookimpl(wrapper=True)\ndef pytest_collection_modifyitems(items):\n    yield\n"
    project.write("conftest.py", f"import pytest\n{hook}    {after}\n")
    options = ("--splits", 2, "--group", 2, LEAST)
    assert project("select", *options).lines == project.collected(*options)
    project.execute(project("command", *options).out)


def test_a_late_conftest_hook_runs_after_the_split(project):
    project.tests("deep/er/test_x.py", *(f"test_{name}" for name in "abcdef"))
    hook = "@pytest.hookimpl(trylast=True)\ndef pytest_collection_modifyitems(items):\n"
    project.write(
        "deep/er/conftest.py", f"import pytest\n{hook}    items[:] = [i for i in items if i.name != 'test_a']"
    )
    assert project("select", *FIRST_OF_TWO).lines == project.collected(*FIRST_OF_TWO, LEAST)


def test_an_empty_group_is_said_and_no_tests_at_all_is_refused(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c")
    project.write(
        ".test_durations", {"test_a.py::test_a": 1, "test_a.py::test_b": 1, "test_a.py::test_c": 10}
    )
    done = project("select", "--splits", 2, "--group", 2, "--splitting-algorithm", "duration_based_chunks")
    assert done.out == ""
    assert "group 2 of 2 is empty" in done.err
    assert "no test at all" in project.refused("select", *FIRST_OF_TWO, "--", "-k", "typo")
    assert "no test at all" in project.refused("command", "--splits", 2, "--", "-k", "typo")


def test_a_module_that_fails_to_import_gives_no_shard(project):
    project.tests("test_a.py", "test_a")
    project.write("test_b.py", "import not_installed")
    assert "not_installed" in project.refused(
        "select", *FIRST_OF_TWO, "--", "--continue-on-collection-errors"
    )


def test_keys_with_another_prefix_are_noted(project):
    project.tests("app/test_a.py", "test_a", "test_b")
    project.write(".test_durations", {"test_a.py::test_a": 1, "test_a.py::test_b": 9})
    done = project("select", *FIRST_OF_TWO)
    assert done.lines == project.collected(*FIRST_OF_TWO, LEAST)
    assert "0% of the tests" in done.err and "lack the prefix app/" in done.err
