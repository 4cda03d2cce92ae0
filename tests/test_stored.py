"""Files that a release wrote must open in every later one. Add samples; never rewrite them."""

import shutil

from support import REPOSITORY


def test_format_1(project):
    shutil.copytree(REPOSITORY / "tests/stored/1", project.root, dirs_exist_ok=True)
    shard = ["test_m.py::test_a[1]", "test_m.py::test_a[2]"]
    options = ("--splits", 2, "--splitting-algorithm", "setup_aware", "--durations-path", "durations.json")
    assert project("select", *options, "--group", 1, "--test-list", "collected.txt").lines == shard
    assert project("select", "--plan", "run/plan.json", "--group", 1).lines == shard
    assert "3 tests ran exactly once" in project("verify", "run", "--plan", "run/plan.json").out
    assert project("status", "--run", "run").out.count("passed") == 2
    assert "1 shared set-up known" in project("durations", "update", "run").out


def test_what_format_1_can_and_cannot_prove(project):
    shutil.copytree(REPOSITORY / "tests/stored/1", project.root, dirs_exist_ok=True)
    for results in ("run", "run/results"):
        assert "records of format 1 do not say which code" in project("verify", results).err


def test_a_run_of_format_1_can_be_completed(project):
    shutil.copytree(REPOSITORY / "tests/stored/1", project.root, dirs_exist_ok=True)
    project.write(
        "test_m.py",
        "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_a(n): pass\ndef test_b(): pass",
    )
    shutil.rmtree(project / "run/results/shard-2")
    assert project("run", "--rerun", "run").out.endswith("PASSED: 3 passed in 2 shards\n")


def test_format_1_records_of_stages_workers_retries_and_waivers(project):
    shutil.copytree(REPOSITORY / "tests/stored/1-records", project / "r")
    report = project("report", "r", "--format", "json").json
    assert report["headline"] == "PASSED: 3 passed, 1 skipped in 2 shards"
    assert sorted(one["test"] for one in report["flaky"]) == [
        "test_m.py::test_killed",
        "test_m.py::test_retried",
    ]
    assert report["waived"] == {"PROJ-1": ["test_m.py::test_waived"]}
