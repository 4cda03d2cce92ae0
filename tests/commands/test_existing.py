"""A split's inputs, taken from a command that exists."""

import pytest
from support import ran

FIRST_OF_TWO = ("--splits", 2, "--group", 1)
FOREIGN = (
    'ROOT=/node POOL="-t=8" /node/launch pytest -m "not cpu" --csv=/node/r.csv '
    "--test-list=/node/l.txt --group 1 "
    "--splitting-algorithm least_duration --splits 2 --group=2 --durations-path /node/times.json"
)


@pytest.fixture
def launcher(project):
    """A launch script for another host, with its list and its durations here under other paths."""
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
    its_own_words = {"/node/launch", "--csv=/node/r.csv", "--durations-path=/node/times.json"}
    assert its_own_words <= set(again)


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
    assert done.lines == suite.collected(*FIRST_OF_TWO) != suite("select", *FIRST_OF_TWO).lines
    assert "$G" in suite.refused("select", "--pytest-command", "pytest --splits 2 --group $G")


def test_what_else_in_a_script_shapes_the_split(suite):
    exports = 'export PYTEST_ADDOPTS="--splitting-algorithm least_duration"'
    command = "pytest -p no:randomly --splits 2 --group 2 2>err --group 1"
    suite.write("launch.sh", f'{exports}\nexport pytestCommand="{command}"')
    assert suite("select", "--script-prefix", "launch.sh").lines == ["test_a.py::test_c"]


def test_a_script_that_may_set_either_of_two_values_is_refused(suite):
    script = "if x; then export PYTEST_ADDOPTS=-q; else export PYTEST_ADDOPTS=-v; fi\n"
    suite.write("s.sh", f'{script}export pytestCommand="pytest --splits 2 --group 1"')
    assert "sets PYTEST_ADDOPTS more than once" in suite.refused("select", "--script-prefix", "s.sh")


@pytest.mark.parametrize("start", ["env -C sub", "env --chdir sub", "env --chdir=sub"])
def test_a_commands_own_folder_counts_and_a_list_is_found_from_there(suite, start):
    suite.tests("sub/test_s.py", "test_x", "test_y")
    command = ("--pytest-command", f"{start} pytest --splits 1 --group 1")
    assert suite("select", *command).lines == ["test_s.py::test_x", "test_s.py::test_y"]
    suite.write("l.txt", "sub/test_s.py::test_y\n")
    assert "1 passed" in suite.execute(suite("command", *command, "--test-list", "l.txt").out).out


@pytest.mark.parametrize("start", ["env -u PYTEST_ADDOPTS", "env --unset=PYTEST_ADDOPTS"])
def test_a_command_that_unsets_addopts_is_not_narrowed_by_them(suite, start, monkeypatch):
    every_test = suite.collected()
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k test_b")
    command = f"{start} pytest -p no:randomly --splits 1 --group 1"
    assert suite("select", "--pytest-command", command).lines == every_test


@pytest.mark.parametrize(
    "moves",
    [
        "cd sub",
        "cd 'sub' || {{ echo no; exit 1; }}",
        "cd sub\ncd ..",
        "cd $HOME\ncd {root}/sub",
        'if true; then\n echo "$pytestCommand"\nfi\n  pushd sub > /dev/null # there',
        'HERE=$(cd sub && pwd)\n(cd sub; true)\necho "then cd sub"',
    ],
)
def test_a_script_is_followed_to_the_folder_in_which_it_runs_pytest(suite, moves):
    suite.tests("sub/test_s.py", "test_x", "test_y")
    export = 'export pytestCommand="pytest --splits 2 --group 2"'
    script = f'{moves.format(root=suite.root)}\n{export}\neval "$pytestCommand -v"\ncd ..\n'
    suite.write("launch.sh", script)
    really_ran = list(ran(suite.bash(script).out))
    assert really_ran
    assert suite("select", "--script-prefix", "launch.sh").lines == really_ran


@pytest.mark.parametrize("start", ["cd sub && {run}", "(cd sub; {run})"])
def test_a_cd_on_the_line_that_runs_the_command_counts(suite, start):
    suite.tests("sub/test_s.py", "test_x")
    run = start.format(run='eval "$pytestCommand"')
    suite.write("launch.sh", f'export pytestCommand="pytest --splits 1 --group 1"\n{run}')
    assert suite("select", "--script-prefix", "launch.sh").lines == ["test_s.py::test_x"]


@pytest.mark.parametrize(
    "moves",
    [
        "cd $ROOT",
        'cd "$(dirname "$0")"\ncd sub',
        "if [ -d sub ]; then\ncd sub\nfi",
        "[ -d sub ] && cd sub",
        "case $1 in\na) cd sub;;\nesac",
        "enter() {\ncd sub\n}",
        "cd",
    ],
)
def test_a_cd_that_only_a_shell_can_follow_is_refused_where_it_matters(launcher, moves):
    launcher.write("here.sh", f'{moves}\nexport pytestCommand="pytest --splits 2 --group 2"')
    assert "only a shell can tell" in launcher.refused("select", "--script-prefix", "here.sh")
    launcher.write("launch.sh", f"{moves}\n{launcher.read('launch.sh')}")
    done = launcher("select", "--script-prefix", "launch.sh", "--test-list", "l.txt")
    assert done.lines == ["t.py::test[a]"]
    assert "took the working directory" in done.err


def test_a_commands_own_cd_with_a_variable_is_refused(suite):
    assert "`cd $X`" in suite.refused("select", "--pytest-command", "cd $X && pytest --splits 1 --group 1")


def test_a_command_keeps_the_path_of_its_pytest(suite):
    suite.write("other/pytest", '#!/bin/sh\necho the other one\nexec pytest "$@"').chmod(0o755)
    line = suite("command", "--pytest-command", "nice other/pytest --splits 2 --group 1").out
    assert "the other one" in suite.execute(line).out
