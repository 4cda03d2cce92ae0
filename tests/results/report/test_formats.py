"""`report` and `verify` for people: failures by cause, short lists, and the way to the whole ones."""

import re

import pytest
from made_up_records import in_letters, write_large_run

TOTALS = "FAILED: 120 failed, 2 passed, 1 skipped in 2 shards"


def test_text(recorded):
    for results in (["r", "--plan", "plan.json"], ["r"], ["xml"]):
        done = recorded("report", *results)
        assert re.match(r"shard +results +predicted +actual +wall", done.out)
        assert re.search(r"\n\S+ +\d+ failed.* 1m0[12]s ", done.out)
        assert "117 failed at test_a.py:7 with messages like:\n    | " in done.out
        assert "    ... and 114 more\n" in done.out
        assert len(re.findall(r"failed: test_a.py::test_o.*\n    \| assert 1 == 2\n", done.out)) == 2
        assert re.search("flaky: test_a.py::test_flaky .* failed with: AssertionError: not yet", done.out)
        assert "waived for PROJ-1: test_a.py::test_waived" in done.out
        again = " ".join(results).replace("--plan ", "--plan=")
        assert done.lines[-3:] == [f"`shardctl report {again} --all` lists everything.", "", TOTALS]
        assert len(done.lines) < 35


def test_markdown(recorded, evil):
    done = recorded("report", "r", "--format", "markdown")
    assert done.lines[0] == f"## {TOTALS}; 1 flaky"
    assert f"````text\nValueError: {evil}\n````" in done.out
    assert "**117 failed** at `test_a.py:7` with messages like:" in done.out
    assert done.out.count("test_db[") == 3
    assert done.lines[-1] == "`shardctl report r --all` lists everything."


def test_verify_json_and_all(recorded):
    brief = recorded("verify", "r", code=1)
    assert "... and 114 more like that: ConnectionError: <object" in brief.out
    assert len(brief.lines) == 10
    for command in ("verify r --all", "report r --all", "report r --all --format markdown"):
        whole = recorded(*command.split(), code=None).out
        assert whole.count("test_a.py::test_db[") == 117
        assert "--all" not in whole
    report = recorded("report", "r", "--format", "json").json
    assert (report["ok"], len(report["failures"])) == (False, 120)
    assert [len(cause["tests"]) for cause in report["causes"]] == [117, 1, 1, 1]
    assert (
        report["causes"][0]["signature"] == "ConnectionError: <object object at #> cannot reach <tmp> in #s"
    )
    assert recorded("verify", "r", "--format", "json", code=1).json["causes"] == report["causes"]


def test_long_lists_of_flaky_and_missing_tests_are_cut(project):
    source = """
        import os, pytest
        @pytest.mark.parametrize("n", range(200))
        def test_a(n): assert not os.environ.get("FAIL"), f"port {n} is busy"
    """
    project.write("test_a.py", source)
    project("plan", "--splits", 2, "-o", "plan.json")
    first, _ = project("command", "--plan", "plan.json", "--record", "r").lines
    project.execute(first, "--tb=line", env={"FAIL": "1"}, code=1)
    project.execute(first)
    for command in ("verify", "report", "report --format markdown"):
        done = project(*command.split(), "r", "--plan", "plan.json", code=None)
        assert "... and 97 more flaky like that" in done.out
        assert "... and 97 more missing" in done.out
        assert done.out.count("test_a[") == 6
    report = project("report", "r", "--plan", "plan.json", "--format", "json").json
    assert (len(report["flaky"]), len(report["flaky_causes"]), len(report["missing"])) == (100, 1, 100)


def test_run_names_the_command_that_lists_everything(project):
    project.tests("test_a.py", *(f"test_{number}" for number in range(12)), body="raise OSError('full')")
    done = project("run", "--splits", 1, code=1)
    assert "12 failed at test_a.py:3 and 11 other places with:\n    | OSError: full\n" in done.out
    command = re.search("`shardctl (report .* --all)`", done.out)[1]
    assert project(*command.split()).out.count("test_a.py::test_") == 12


@pytest.mark.parametrize("everything", [[], ["--all"]])
def test_markdown_fits_a_job_summary(project, everything):
    write_large_run(project / "r", 3000, lambda n: f"OSError: {in_letters(n)} {'語' * 1900}", splits=300)
    text = project("report", "r", "--format", "markdown", *everything).out
    assert len(text.encode()) < 2**20
    assert text.startswith("## FAILED: 3,000 failed in 300 shards")
    assert text.count("```") % 2 == 0
    assert ("does not fit" if everything else "... and 2,980 more causes, of 2,980 failures") in text


@pytest.mark.parametrize("style", ["text", "markdown", "html", "junit", "json"])
def test_without_results_it_is_red_and_readable(project, style):
    assert "results does not exist" in project("report", "results", "--format", style).out
    (project / "results").mkdir()
    text = project("report", "results", "--format", style).out
    assert "there are no results" in text
    assert ('errors="1"' if style == "junit" else "FAILED: no results") in text


def test_a_red_run_of_passes_says_why_in_its_headline(project, command):
    project.execute(command)
    assert (
        project("report", "r", "gone", "--format", "markdown").lines[0]
        == "## FAILED: 1 passed in 1 shard; 1 problem"
    )


def test_verify_does_not_say_once_after_a_rerun(project, command):
    project.execute(command)
    assert project("verify", "r").lines == ["verified: 1 test ran exactly once in 1 shard"]
    project.execute(command)
    assert project("verify", "r").lines == ["verified: 1 test ran in 1 shard, 1 of them more than once"]


def test_a_secret_that_the_shard_did_not_know_is_masked_before_it_is_escaped(project, monkeypatch):
    secret = "a<b&c>'1234-secret"
    write_large_run(project / "r", 2, lambda number: f"OSError: {secret}", splits=1)
    project.write("shardctl.yaml", "pytest: {secrets: [TOKEN]}")
    monkeypatch.setenv("TOKEN", secret)
    for style in ("text", "markdown", "html", "junit", "json"):
        assert "-secret" not in project("report", "r", "--format", style).out
