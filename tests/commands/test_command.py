import json
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ran

from shardctl.commands.command import Command
from shardctl.commands.read import read_command
from shardctl.commands.script import find_command

HALF = ("--splits", 2, "--group", 1)
words = st.text(st.sampled_from("a \t\n\r'\"\\$`!*?;&|<>(){}#~=\xe9\u2028"), max_size=8)


@settings(max_examples=100)
@given(st.lists(words, max_size=5), words)
def test_any_word_survives_bash_and_is_read_back(args, value):
    export = Command("s", 1, {"V": value}, ("pytest", *args), 1).export
    script = f'pytest() {{ printf "%s\\0" "$V" "$@"; }}\n{export}\neval "$pytestCommand"'
    assert "\n" not in export
    assert subprocess.check_output(["bash", "-c", script]).decode().split("\0")[:-1] == [value, *args]
    parts = read_command(find_command(f"#!/bin/bash\n{export}\nexport other=1\n", "script"))
    assert (parts.env, parts.args) == ({"V": value}, args)


@pytest.fixture
def suite(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c")
    project.write(
        ".test_durations", {"test_a.py::test_a": 1, "test_a.py::test_b": 2, "test_a.py::test_c": 10}
    )
    return project


def test_its_shape_suits_launchers(suite, monkeypatch):
    config = (
        "pytest:\n  env: {LEVEL: 3, NOTE: it's on}\n  launcher: nice -n 1\n  args: "
        "['--basetemp={output_dir}']"
    )
    suite.write("shardctl.yaml", config)
    (line,) = suite("command", *HALF, "--output-dir", "out dir").lines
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
    assert suite("command", *HALF, "--format", "json").json["env"]["PYTHONHASHSEED"] == "7"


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
    command = project("command", *HALF, "--splitting-algorithm", "duration_based_chunks").out
    assert "order of collection" in project.execute(command, code=2).err


def test_without_the_guard_it_needs_only_pytest_split(suite):
    full, _, _, empty = suite("command", "--splits", 4, "--no-guard").lines
    assert "1 passed" in suite.execute(full, "-p no:shardctl").out
    assert "passed" not in suite.execute(empty, "-p no:shardctl").out
    assert "--no-guard" in suite.refused(
        "command", *HALF, "--no-guard", "--test-list", "-", stdin="test_a.py::test_a"
    )


def test_durations_with_a_byte_order_mark_still_run(suite):
    suite.write(".test_durations", ("\ufeff" + suite.read(".test_durations")).encode())
    assert list(ran(suite.execute(suite("command", *HALF).out, "-v").out)) == ["test_a.py::test_c"]


def test_a_conftests_own_options_are_used(suite):
    suite.write("shardctl.yaml", "pytest: {test-list-option: --test-list, waives-file-option: --waives-file}")
    suite.write("waivers/waives.txt", "test_a.py::test_b SKIP (1)\n")
    conftest = """
        def pytest_addoption(parser):
            parser.addoption("--test-list")
            parser.addoption("--waives-file")
        def pytest_collection_modifyitems(config, items):
            by_id = {item.nodeid: item for item in items}
            items[:] = [by_id[line.strip()] for line in open(config.option.test_list)]
    """
    suite.write("conftest.py", conftest)
    line = suite("command", *HALF, "--test-list", "-", stdin="test_a.py::test_b\ntest_a.py::test_a\n").out
    assert " --test-list=" in line and " --waives-file=waivers/waives.txt" in line
    assert ran(suite.execute(line, "-v").out) == {"test_a.py::test_b": "PASSED"}


FOREIGN = (
    'ROOT=/node POOL="-t=8" /node/launch pytest -m "not cpu" --csv=/node/r.csv '
    "--test-list=/node/l.txt --group 1 "
    "--splitting-algorithm least_duration --splits 2 --group=2 --durations-path /node/times.json"
)


@pytest.fixture
def launcher(project):
    project.write(
        "launch.sh", f'#!/bin/bash\r\ntouch executed\r\nexport pytestCommand="{FOREIGN}"\r\n'.encode()
    )
    project.write("l.txt", "t.py::test[a]\nt.py::test[b]\n")
    project.write("durations/times.json", {"t.py::test[a]": 1, "t.py::test[b]": 9})
    return project


def test_another_hosts_command_is_read_and_not_run(launcher):
    done = launcher(
        "select", "--script-prefix", "launch.sh", "--test-list", "l.txt", "--split-group", 2, "--format=json"
    )
    assert [test["params"] for test in done.json["tests"]] == ["a"]
    assert "read durations/times.json instead" in done.err
    assert not (launcher / "executed").exists()
    again = launcher(
        "command", "--script-prefix", "launch.sh", "--test-list", "l.txt", "--format", "json"
    ).json["argv"]
    assert {"/node/launch", "--csv=/node/r.csv", "--durations-path=/node/times.json"} <= set(again), (
        json.dumps(again)
    )


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("--split-group", 1), "the group is 2 by the pytestCommand in launch.sh, but --split-group is 1"),
        (("--group", 1), "the group is 1 by --group, but 2 by the pytestCommand"),
        (("--splits", 3), "3 by --splits"),
        (("--splitting-algorithm", "duration_based_chunks"), "least_duration by the pytestCommand"),
        (("--durations-dir", "elsewhere"), "neither is elsewhere/times.json"),
    ],
)
def test_disagreement_with_a_command(launcher, args, cause):
    assert cause in launcher.refused("select", "--script-prefix", "launch.sh", "--test-list", "l.txt", *args)


def test_a_command_that_names_no_algorithm_means_chunks(suite):
    done = suite("select", "--pytest-command", "python -m pytest --splits 2 --group 1 2>&1 | tee log")
    assert done.lines == suite.collected(*HALF) != suite("select", *HALF).lines
    assert "$G" in suite.refused("select", "--pytest-command", "pytest --splits 2 --group $G")


def test_what_else_in_a_script_shapes_the_split(suite):
    exports = 'export PYTEST_ADDOPTS="--splitting-algorithm least_duration"'
    suite.write("launch.sh", f'{exports}\nexport pytestCommand="pytest --splits 2 --group 2 2>err --group 1"')
    assert suite("select", "--script-prefix", "launch.sh").lines == ["test_a.py::test_c"]


def test_a_project_that_needs_python_dash_m(project):
    project.write("mylib.py", "")
    project.write("tests/test_a.py", "import mylib\ndef test_a(): pass")
    assert "1 passed" in project.execute(project("command", *HALF).out).out


@pytest.mark.parametrize(
    "lines",
    [
        'export V="-k a"\nexport V="$V -q" # V=no',
        "export A=1 V='-k a'",
        'V="-k a"\nexport V',
        'unset V\nexport V+="-k a"',
        'set -e; declare -x V="${V:-} -k\n a"',
        "# see C:\\ci\\\nexport V=-q",
        "V=-q",
    ],
)
def test_a_scripts_exports_are_read_as_bash_reads_them(project, lines):
    script = f'{lines}\nexport pytestCommand="pytest"\n'.replace("V", "PYTEST_ADDOPTS")
    read = read_command(find_command(script, "s")).env.get("PYTEST_ADDOPTS", "")
    real = project.bash(f"unset PYTEST_ADDOPTS\n{script}printenv PYTEST_ADDOPTS", code=None)
    assert read == real.out.removesuffix("\n")


def test_a_script_that_may_set_either_of_two_values_is_refused(suite):
    script = "if x; then export PYTEST_ADDOPTS=-q; else export PYTEST_ADDOPTS=-v; fi\n"
    suite.write("s.sh", f'{script}export pytestCommand="pytest --splits 2 --group 1"')
    assert "sets PYTEST_ADDOPTS more than once" in suite.refused("select", "--script-prefix", "s.sh")
