"""Files that a release wrote must open in every later one. Add samples; never rewrite them."""

import shutil

import pytest
from support import REPOSITORY


@pytest.fixture
def format_1(project):
    """A project with a collected list, durations and a finished run of two shards, all of format 1."""
    shutil.copytree(REPOSITORY / "tests/stored/1", project.root, dirs_exist_ok=True)
    return project


def test_format_1(format_1):
    shard = ["test_m.py::test_a[1]", "test_m.py::test_a[2]"]
    options = ("--splits", 2, "--splitting-algorithm", "setup_aware", "--durations-path", "durations.json")
    assert format_1("select", *options, "--group", 1, "--test-list", "collected.txt").lines == shard
    assert format_1("select", "--plan", "run/plan.json", "--group", 1).lines == shard
    assert "3 tests ran exactly once" in format_1("verify", "run", "--plan", "run/plan.json").out
    assert format_1("status", "--run", "run").out.count("passed") == 2
    assert "1 shared set-up known" in format_1("durations", "update", "run").out


def test_what_format_1_can_and_cannot_prove(format_1):
    for results in ("run", "run/results"):
        assert "records of format 1 do not say which code" in format_1("verify", results).err


def test_a_run_of_format_1_can_be_completed(format_1):
    source = """
        import pytest
        @pytest.mark.parametrize('n', [1, 2])
        def test_a(n): pass
        def test_b(): pass
    """
    format_1.write("test_m.py", source)
    shutil.rmtree(format_1 / "run/results/shard-2")
    assert format_1("run", "--rerun", "run").out.endswith("PASSED: 3 passed in 2 shards\n")


def test_format_1_records_of_stages_workers_retries_and_waivers(project):
    shutil.copytree(REPOSITORY / "tests/stored/1-records", project / "r")
    report = project("report", "r", "--format", "json").json
    assert report["headline"] == "PASSED: 3 passed, 1 skipped in 2 shards"
    assert sorted(one["test"] for one in report["flaky"]) == [
        "test_m.py::test_killed",
        "test_m.py::test_retried",
    ]
    assert report["waived"] == {"PROJ-1": ["test_m.py::test_waived"]}
