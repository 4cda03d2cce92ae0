"""Emitted commands, run by real bash and pytest."""

import shlex

import pytest
from support import ran

FIRST_OF_TWO = ("--splits", 2, "--group", 1)


def test_its_shape_suits_launchers(suite, monkeypatch):
    config = (
        "pytest:\n  env: {LEVEL: 3, NOTE: it's on}\n  launcher: nice -n 1\n  args: "
        "['--basetemp={output_dir}']"
    )
    suite.write("shardctl.yaml", config)
    (line,) = suite("command", *FIRST_OF_TWO, "--output-dir", "out dir").lines
    read = shlex.split(line.removeprefix('export pytestCommand="').removesuffix('"'))
    assert read[:8] == [
        "PYTHONHASHSEED=0",
        "LEVEL=3",
        "NOTE=it's on",
        "nice",
        "-n",
        "1",
        "pytest",
        "--basetemp=out dir",
    ]
    assert read[-6:] == ["--splitting-algorithm", "least_duration", "--splits", "2", "--group", "1"]
    suite.write("launch.sh", line)
    assert suite("select", "--script-prefix", "launch.sh", "--split-group", 1).lines == ["test_a.py::test_c"]
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    assert suite("command", *FIRST_OF_TWO, "--format", "json").json["env"]["PYTHONHASHSEED"] == "7"


def test_all_shards_together_run_each_test_once(suite):
    outcomes = [list(ran(suite.execute(line, "-v").out)) for line in suite("command", "--splits", 4).lines]
    assert outcomes == [["test_a.py::test_c"], ["test_a.py::test_b"], ["test_a.py::test_a"], []]


@pytest.mark.parametrize("xdist", ["", "-n 2"])
def test_the_guard_stops_a_shard_whose_durations_changed(suite, xdist):
    suite.tests("test_a.py", "test_a", "test_b", "test_c", body="open('ran', 'w').close()")
    first, _, _, empty = suite("command", "--splits", 4).lines
    suite.execute(empty, xdist)
    suite.write(".test_durations", {"test_a.py::test_a": 99, "test_a.py::test_c": 1})
    assert "The durations have changed" in suite.execute(first, xdist, code=2).err
    assert not (suite / "ran").exists()
    suite.write("launch.sh", first)
    assert "would refuse to start" in suite.refused("select", "--script-prefix", "launch.sh")
    suite.write(".test_durations", {"test_a.py::test_a": 1, "test_a.py::test_c": 99})
    assert "1 passed" in suite.execute(first, xdist).out


def test_shuffled_shards_run_their_own_tests_or_refuse(project):
    project.tests("test_a.py", *(f"test_{number}" for number in range(30)))
    project.write(
        "conftest.py", "import random\ndef pytest_collection_modifyitems(items): random.shuffle(items)"
    )
    command = project("command", *FIRST_OF_TWO, "--splitting-algorithm", "duration_based_chunks").out
    assert "order of collection" in project.execute(command, code=2).err


def test_without_the_guard_it_needs_only_pytest_split(suite):
    full, _, _, empty = suite("command", "--splits", 4, "--no-guard").lines
    assert "1 passed" in suite.execute(full, "-p no:shardctl").out
    assert "passed" not in suite.execute(empty, "-p no:shardctl").out
    assert "--no-guard" in suite.refused(
        "command", *FIRST_OF_TWO, "--no-guard", "--test-list", "-", stdin="test_a.py::test_a"
    )


def test_durations_with_a_byte_order_mark_still_run(suite):
    suite.write(".test_durations", ("\ufeff" + suite.read(".test_durations")).encode())
    assert list(ran(suite.execute(suite("command", *FIRST_OF_TWO).out, "-v").out)) == ["test_a.py::test_c"]


def test_a_project_that_needs_python_dash_m(project):
    project.write("mylib.py", "")
    project.write("tests/test_a.py", "import mylib\ndef test_a(): pass")
    assert "1 passed" in project.execute(project("command", *FIRST_OF_TWO).out).out


def test_a_matrix_needs_no_stages(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c")
    done = project("command", "--splits", 2, "--record", "results", "--format", "matrix")
    assert len(done.lines) == 1
    jobs = done.json["include"]
    assert [(job["stage"], job["group"], job["tests"]) for job in jobs] == [
        ("shard-1", 1, 2),
        ("shard-2", 2, 1),
    ]
    for job in jobs:
        project.bash(job["command"])
    project("verify", "results")
    assert "at most 256 jobs" in project.refused("command", "--splits", 257, "--format", "matrix")


def test_a_stages_matrix_is_the_bots(project):
    project.copy_example("gpu-ci")
    by_bot = project("bot", "/bot run --stage-list GB300-*", "--format", "matrix").json
    stage = by_bot["include"][0]["stage"].rpartition("-")[0]
    assert project("command", "--stage", stage, "--format", "matrix").json == by_bot
