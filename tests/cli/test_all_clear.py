"""A check that finds nothing says so in one line. Findings alone go to stdout."""

import pytest

ALL_CLEAR = {
    "waivers check": "no problems in waivers/waives.txt.",
    "waivers check --staged --all-projects": "no problems in waivers/waives.txt.",
    "waivers conflicts --base main": "0 conflicts, 0 overlaps, 0 notices",
    "waivers audit --offline": "no waiver is known to be stale.",
    "waivers diff main": "the waivers of main and the work tree are the same.",
    "stages check": "no problems in 1 stage.",
    "stages affected --base main": "no waiver has changed.",
}


@pytest.fixture
def sound(project):
    project.tests("test_a.py", "test_a", "test_b")
    project.write("shardctl.yaml", "stages: [{name: Unit}]")
    project.write(".test_durations", {"test_a.py::test_a": 1, "test_a.py::test_b": 1})
    project.commit(waives="test_a.py::test_b SKIP (PROJ-1)\n")
    return project


@pytest.mark.parametrize("command", ALL_CLEAR)
def test_one_line_on_stderr(sound, command):
    done = sound(*command.split())
    assert (done.out, done.err) == ("", f"shardctl: {ALL_CLEAR[command]}\n")


def test_durations_that_fit_take_one_line(sound):
    assert sound("durations", "check").lines == [".test_durations: 2 of 2 tests match (100.0%)"]


def test_a_finding_is_no_all_clear(sound):
    sound.commit(waives="test_a.py::test_gone SKIP (PROJ-1)\n")
    assert sound("waivers", "check", code=1).err == ""
    assert sound("waivers", "diff", "HEAD~").err == ""
