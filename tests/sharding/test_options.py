"""Where a split's options come from, and what is refused before anything runs."""

import pytest
from support import without_plugins

FIRST_OF_TWO = ("--splits", 2, "--group", 1)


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


def test_split_options_that_only_pytest_itself_finds_count(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c", "test_d")
    project.write("shard-1.ini", "[pytest]\naddopts = --splitting-algorithm duration_based_chunks")
    project.write("shardctl.yaml", "pytest: {args: [-c, 'shard-{group}.ini']}")
    first_chunk = ["test_a.py::test_a", "test_a.py::test_b"]
    assert project("select", *FIRST_OF_TWO).lines == first_chunk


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
        "select", *FIRST_OF_TWO, "--test-list", "-", "--durations-path", "d.json", stdin="t.py::a"
    )


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((*FIRST_OF_TWO, "--split-group", 2), "the group is 1 by --group, but --split-group is 2"),
        (("--splits", 2, "--split-group", 2, "--", "--group=1"), "1 by the arguments after --"),
        ((*FIRST_OF_TWO, "--", "--group", 2), "the group is 1 by --group, but 2 by the arguments"),
        (("--splits", 2, "--group", 3), "no group 3"),
        (("--splits", 0, "--group", 1), "from 1 to"),
        (("--splits", 2), "--group"),
        ((*FIRST_OF_TWO, "--", "--shardctl-test-list", "l.txt"), "give shardctl --test-list instead"),
        ((*FIRST_OF_TWO, "--", "--shardctl-plan=p.json"), "give shardctl --plan instead"),
        (("--group", 1), "--splits"),
        ((*FIRST_OF_TWO, "--splitting-algorithm", "least"), "Nearest: least_duration"),
        (("--splits", 1, "--group", 1, "--expect-one"), "holds 2 tests"),
    ],
)
def test_refusals(project, args, cause):
    project.write("l.txt", "t.py::test[a]\nt.py::test[b]\n")
    assert cause in project.refused("select", "--test-list", "l.txt", *args)


@pytest.mark.parametrize(
    "args",
    [
        ("--stage", "A-1", "--durations-path", "d.json", "--", "--durations-path", "d.json"),
        ("--stage", "A-1", "--durations-path", "d.json", "--", "--durations-path=../d.json"),
        ("--stage", "B-1", "--", "--durations-path", "./../d.json"),
        (
            *FIRST_OF_TWO,
            "--test-list",
            "l.txt",
            "--durations-path",
            "./d.json",
            "--",
            "--durations-path=d.json",
        ),
    ],
)
def test_paths_agree_if_they_lead_to_one_durations_file(project, args):
    config = """
        rootdir: tests
        stage-defaults: {splits: 2, test-list: l.txt}
        stages: [{name: A}, {name: B, durations: d.json}]
    """
    project.write("shardctl.yaml", config)
    project.write("l.txt", "t.py::a\nt.py::b")
    project.write("d.json", {"t.py::a": 1, "t.py::b": 2})
    project.write("tests/other.json", {})
    assert project("select", *args).lines == ["t.py::b"]
    assert "until they agree" in project.refused("select", *args, "--durations-path=other.json")


@pytest.mark.parametrize("option", ["--lf", "--last-failed", "--sw"])
def test_an_option_that_reads_pytests_cache_is_refused_after_the_dashes(project, monkeypatch, option):
    monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins("cacheprovider"))
    project.tests("test_a.py", "test_a")
    project.write("list.txt", "test_a.py::test_a")
    project("plan", "--splits", 1, "-o", "plan.json")
    from_files = (["command", "--test-list", "list.txt"], ["command", "--plan", "plan.json"])
    for command in (["run"], ["command"], *from_files):
        assert "--lf and --sw" in project.refused(*command, "--splits", 1, "--", option)
