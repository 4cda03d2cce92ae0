"""Commands work where pytest does not load plugins by itself."""

import pytest

AUTOLOAD_OFF = "PYTEST_DISABLE_PLUGIN_AUTOLOAD"


@pytest.mark.parametrize(
    ("addopts", "conftest"),
    [
        ("-p pytest_split.plugin", ""),
        ("-ppytest-split -p shardctl.plugin", ""),
        ("", "pytest_plugins = ['pytest_split.plugin']"),
        ("", ""),
    ],
)
@pytest.mark.parametrize("guard", [(), ("--no-guard",)])
def test_without_autoload(project, monkeypatch, addopts, conftest, guard):
    monkeypatch.setenv(AUTOLOAD_OFF, "1")
    project.write("pytest.ini", f"[pytest]\naddopts = {addopts}")
    project.write("conftest.py", conftest)
    project.tests("test_a.py", "test_a", "test_b")
    export = project("command", "--splits", 2, "--group", 2, *guard).out
    assert "1 passed, 1 deselected" in project.execute(export).out
    assert project("select", "--pytest-command", export).lines == ["test_a.py::test_b"]


def test_autoload_that_the_settings_turn_off(project):
    project.write("shardctl.yaml", f"pytest: {{env: {{{AUTOLOAD_OFF}: 1}}}}")
    project.tests("test_a.py", "test_a", "test_b")
    assert "2 passed" in project("run", "--splits", 2).out


def test_a_project_that_blocks_the_plugin_in_plain_runs(project):
    project.write("pytest.ini", "[pytest]\naddopts = -p no:shardctl")
    project.tests("test_a.py", "test_a")
    assert "1 passed" in project.execute(project("command", "--splits", 1).out).out


def test_other_commands_name_no_plugin(project):
    project.tests("test_a.py", "test_a")
    assert " -p " not in project("command", "--splits", 1).out
