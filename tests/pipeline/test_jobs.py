"""`shardctl ci`, a job at a time, in one checkout."""

import json

import pytest
from support import verified

FOLDER = ".shardctl/ci"
CACHED = f"{FOLDER}/durations/tests.json"


def shards(project, *args):
    return [job["shard"] for job in project("ci", "plan", "--format", "matrix", *args).json["include"]]


def run_shards(project, *names, code=0):
    for name in names:
        project.run("shardctl", "ci", "shard", name, code=code)


@pytest.fixture
def suite(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c")
    return project


def test_durations_come_back_and_the_committed_ones_stay(suite):
    committed = suite.write(".test_durations", {"test_a.py::test_a": 100})
    run_shards(suite, *shards(suite, "--splits", 2))
    suite("ci", "report")
    suite("verify", FOLDER)
    assert len(json.loads(suite.read(CACHED))) == 3
    assert json.loads(committed.read_text()) == {"test_a.py::test_a": 100}

    suite.write(CACHED, {"test_a.py::test_a": 10, "test_a.py::test_b": 20, "test_a.py::test_c": 50})
    assert suite("ci", "plan", "--splits", 2).lines[1].split() == ["shard-1", "1", "50.0s"]
    assert verified(suite, FOLDER)["missing_shards"] == ["shard-1", "shard-2"]
    assert "those of .test_durations" in suite("ci", "plan", "--splits", 2, "--committed-durations").err


@pytest.mark.parametrize("file", [CACHED, CACHED.replace(".json", ".setups.json")])
def test_a_damaged_cache_is_as_none(suite, file):
    run_shards(suite, *shards(suite, "--splits", 1))
    suite("ci", "report")
    suite.write(file, '{"test_a.py::test_a": ')
    assert "the cached durations are dropped" in suite("ci", "plan", "--splits", 2).err
    assert "no cache yet" in suite("ci", "plan", "--splits", 2).err


def test_it_takes_the_stages_that_are_due_and_misses_a_silent_one(suite):
    stages = [
        {"name": "A", "splits": 2},
        {"name": "B", "when": "post-merge"},
        {"name": "C", "when": "on-demand"},
    ]
    suite.write("shardctl.yaml", {"stages": stages})
    assert shards(suite) == ["A-1", "A-2"]
    assert shards(suite, "--splits", 1) == ["shard-1"]
    assert shards(suite, "--stage-list", "A-2, C") == ["A-2", "C-1"]
    run_shards(suite, "A-2", "C-1")
    suite("verify", FOLDER)

    assert shards(suite, "--post-merge") == ["A-1", "A-2", "B-1"]
    run_shards(suite, "A-1", "A-2")
    assert verified(suite, FOLDER)["missing_shards"] == ["B-1"]
    assert "Nearest: A-2" in suite.refused("ci", "shard", "A-3")


def test_a_pipeline_in_which_no_shard_started_has_a_red_report(suite):
    assert "`shardctl ci plan` writes it" in suite.refused("ci", "report")
    shards(suite, "--splits", 2)
    assert "FAILED" in suite("ci", "report").out
    assert "<error" in suite.read(f"{FOLDER}/report/junit.xml")


def test_a_crash_after_the_record_has_ended_is_red(suite):
    suite.write("shardctl.yaml", {"pytest": {"launcher": ["sh", "-c", '"$@"; kill -SEGV $$', "sh"]}})
    run_shards(suite, *shards(suite, "--splits", 1), code=139)
    assert "139" in " ".join(verified(suite, FOLDER)["problems"])


def test_a_folder_of_the_users_is_not_cleared(suite):
    kept = suite.write("results/mine.txt", "mine")
    assert "not a pipeline's" in suite.refused("ci", "plan", "--splits", 2, "--folder", ".")
    assert kept.exists()


def test_a_conftests_own_files_need_no_shipping(project):
    project.copy_example("own-conftest")
    names = shards(project)
    project.bash("rm -rf .shardctl/rendered")
    run_shards(project, *names)
    project("verify", FOLDER)


def test_the_reports_hold_no_secret(project, monkeypatch):
    monkeypatch.setenv("TOKEN", "open-sesame")
    project.write("shardctl.yaml", "pytest: {secrets: [TOKEN]}")
    project.tests("test_a.py", "test_a", body="raise ValueError(os.environ['TOKEN'])")
    run_shards(project, *shards(project, "--splits", 1, "--", "--junitxml=junit.xml"), code=1)
    project("ci", "report")
    assert "ValueError: ***" in project.read(f"{FOLDER}/report/report.md")
    project.run("grep", "-r", "open-sesame", FOLDER, "junit.xml", code=1)


def test_coverage_that_lacks_a_shard_says_so(ordinary):
    first, _ = shards(ordinary, "--splits", 2, "--", "--cov=shop")
    run_shards(ordinary, first)
    ordinary("ci", "report")
    for name in ("report.md", "report.html"):
        assert "%, without some or all of shard-2" in ordinary.read(f"{FOLDER}/report/{name}")
