import random

import pytest

from shardctl import api

MIXED = """
import unittest
def test_z(): pass
class T(unittest.TestCase):
    def test_a(self): pass
"""
HALF = ("--splits", 2, "--group", 1)
LEAST = "--splitting-algorithm=least_duration"


def generate(project, seed):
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
    return ids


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
    project.write("b/test_mixed.py", MIXED)
    assert project("select", *HALF, "--", "a").lines == ["a/test_b.py::test_a"]
    assert project("select", *HALF, "--", "b").lines == ["b/test_mixed.py::test_z"]


def test_split_options_in_pytests_configuration_count(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c")
    project.write(
        "times.json", [["test_a.py::test_a", 1], ["test_a.py::test_b", 1], ["test_a.py::test_c", 2]]
    )
    options = '"--splits=2", "--splitting-algorithm", "duration_based_chunks", "--durations-path=times.json"'
    project.write("pyproject.toml", f"[tool.pytest.ini_options]\naddopts = [\n  {options},\n]\n")
    expected = project.collected("--group", 1)
    assert project("select", "--group", 1).lines == expected == ["test_a.py::test_a", "test_a.py::test_b"]
    listing = "test_a.py::test_a\ntest_a.py::test_b\ntest_a.py::test_c\n"
    assert project("select", "--group", 1, "--test-list", "-", stdin=listing).lines == expected


def test_looking_writes_none_of_the_projects_files(project):
    project.tests("test_a.py", "test_a")
    project.write(".test_durations", '{"test_a.py::test_a": 5}')
    project.write(
        "pytest.ini", "[pytest]\naddopts = --store-durations --clean-durations --junitxml=out.xml\n"
    )
    project("select", *HALF)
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
    assert project("select", *HALF).lines == project.collected(*HALF, LEAST)


def test_an_empty_group_is_said_and_no_tests_at_all_is_refused(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c")
    project.write(
        ".test_durations", {"test_a.py::test_a": 1, "test_a.py::test_b": 1, "test_a.py::test_c": 10}
    )
    done = project("select", "--splits", 2, "--group", 2, "--splitting-algorithm", "duration_based_chunks")
    assert (done.out, "group 2 of 2 is empty" in done.err) == ("", True)
    assert "no test at all" in project.refused("select", *HALF, "--", "-k", "typo")
    assert "no test at all" in project.refused("command", "--splits", 2, "--", "-k", "typo")


def test_a_module_that_fails_to_import_gives_no_shard(project):
    project.tests("test_a.py", "test_a")
    project.write("test_b.py", "import not_installed")
    assert "not_installed" in project.refused("select", *HALF, "--", "--continue-on-collection-errors")


def test_keys_with_another_prefix_are_noted(project):
    project.tests("app/test_a.py", "test_a", "test_b")
    project.write(".test_durations", {"test_a.py::test_a": 1, "test_a.py::test_b": 9})
    done = project("select", *HALF)
    assert done.lines == project.collected(*HALF, LEAST)
    assert "0% of the tests" in done.err and "lack the prefix app/" in done.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read d.json"),
        ('{"t.py::a": -1}', "t.py::a is -1"),
        ('{"t.py::a": NaN}', "t.py::a is NaN"),
        ('{"t.py::a": Infinity}', "t.py::a is Infinity"),
        ('{"t.py::a": "1"}', 't.py::a is "1"'),
        ('{"t.py::a": true}', "t.py::a is true"),
        ('{"t.py::a": 1,5}', "t.py::a"),
        ('[["t.py::a"]]', "item 1"),
        ("[" * 100_000, "nested too deeply"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
    ids=range(10),
)
def test_bad_durations_name_the_cause(project, content, cause):
    if content is not None:
        project.write("d.json", content)
    assert cause in project.refused(
        "select", *HALF, "--test-list", "-", "--durations-path", "d.json", stdin="t.py::a"
    )


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((*HALF, "--split-group", 2), "the group is 1 by --group, but --split-group is 2"),
        (("--splits", 2, "--split-group", 2, "--", "--group=1"), "1 by the arguments after --"),
        ((*HALF, "--", "--group", 2), "the group is 1 by --group, but 2 by the arguments"),
        (("--splits", 2, "--group", 3), "no group 3"),
        (("--splits", 0, "--group", 1), "from 1 to"),
        (("--splits", 2), "--group"),
        (("--group", 1), "--splits"),
        ((*HALF, "--splitting-algorithm", "least"), "Nearest: least_duration"),
        (("--splits", 1, "--group", 1, "--expect-one"), "holds 2 tests"),
    ],
)
def test_refusals(project, args, cause):
    project.write("l.txt", "t.py::test[a]\nt.py::test[b]\n")
    assert cause in project.refused("select", "--test-list", "l.txt", *args)


def test_the_python_api(project):
    project.write("l.txt", "t.py::test[a] TIMEOUT (5)\nt.py::test[b] TIMEOUT (90), ISOLATION\n")
    project.write("d.json", {"t.py::test[a]": 1, "t.py::test[b]": 9})
    request = api.Request(
        splits=2, group=1, split_group=1, test_list="l.txt", durations_path="d.json", cwd=project.root
    )
    (test,) = api.select(request, expect_one=True).tests
    assert (test.id, test.params, test.estimate, test.timeout, test.isolation) == (
        "t.py::test[b]",
        "b",
        9,
        90,
        True,
    )
    assert api.command(request).argv[-4:] == ("--splits", "2", "--group", "1")
    assert [one.group for one in api.commands(request._replace(group=None, split_group=None))] == [1, 2]
    with pytest.raises(api.ShardctlError, match="--split-group is 2"):
        api.select(request._replace(split_group=2))
