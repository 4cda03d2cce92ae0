"""JUnit XML as results: by itself, in several files, and beside records."""

import re

import pytest
from support import verified

PLAN = ("--plan", "plan.json")


@pytest.fixture
def planned(project):
    """Two tests, which fail if FAIL is set, and a plan of one shard."""
    project.tests("test_a.py", "test_a", "test_b", body="assert not os.environ.get('FAIL')")
    project("plan", "--splits", 1, "-o", "plan.json")
    return project


def test_a_pass_in_another_file_hides_no_failure(planned):
    planned.pytest("--junitxml=xml/old-python.xml", env={"FAIL": "1"}, code=1)
    planned.pytest("--junitxml=xml/new-python.xml")
    assert len(verified(planned, "xml", *PLAN)["failed"]) == 2
    assert "does not say which code" in planned("verify", "xml/new-python.xml", *PLAN).err


def test_two_suites_in_one_file_are_two_runs(planned):
    planned.pytest("--junitxml=j.xml")
    xml = planned.read("j.xml")
    (suite,) = re.findall("<testsuite .*</testsuite>", xml)
    planned.write("merged.xml", xml.replace(suite, suite + suite))
    assert list(verified(planned, "merged.xml", *PLAN)["doubled"]) == planned.collected()


def test_a_failed_case_and_then_a_clean_one_is_a_retry(planned):
    cases = """
        <testsuite>
        <testcase classname="test_a" name="test_a"><failure message="first try"/></testcase>
        <testcase classname="test_a" name="test_b"/>
        <testcase classname="test_a" name="test_a"/>
        </testsuite>
    """
    planned.write("j.xml", cases)
    (flaky,) = verified(planned, "j.xml", *PLAN, code=0)["flaky"]
    assert flaky["test"] == "test_a.py::test_a"
    assert flaky["message"] == "first try"
    assert "no failure" in planned.refused("waive", 1, "--junit", "j.xml")


def test_beside_records_only_its_failures_count(planned):
    planned.pytest("--shardctl-record=r", "--junitxml=r/same-run.xml")
    planned.pytest("--junitxml=r/passing.xml")
    planned.write("r/coverage.xml", "<coverage version='7'/>")
    assert verified(planned, "r", code=0)["tests"] == 2
    planned.pytest("--junitxml=r/failing.xml", env={"FAIL": "1"}, code=1)
    assert {failure["shard"] for failure in verified(planned, "r")["failed"]} == {"r/failing.xml"}


def test_every_command_recovers_ids_from_a_rootdir_in_a_subfolder(project):
    project.write("app/pytest.ini", "[pytest]")
    project.tests("app/tests/test_a.py", "test_a", body="assert 0")
    project.pytest("app", "--junitxml=j.xml", code=1)
    assert "failed: tests/test_a.py::test_a" in project("report", "j.xml").out
    assert project("waive", 1, "--junit", "j.xml").out == "+ app/tests/test_a.py::test_a SKIP (1)\n"
    project.write("twin/pytest.ini", "[pytest]")
    project.tests("twin/tests/test_a.py", "test_a")
    assert "no test file here fits" in project.refused("waive", 1, "--junit", "j.xml")


def test_a_file_that_is_named_beside_records_counts_with_all_of_its_failures(planned):
    planned.pytest("-k", "test_b", "--shardctl-record=r")
    planned.pytest("-k", "not test_b", "--junitxml=j.xml", env={"FAIL": "1"}, code=1)
    assert [failure["test"] for failure in verified(planned, "r", "j.xml")["failed"]] == ["test_a.py::test_a"]


def test_each_platforms_skip_needs_its_own_waiver(planned):
    planned("waive", 1, "test_a.py")
    for platform in ("A100", "H100"):
        planned.pytest(f"--shardctl-platform={platform}", f"--junitxml=xml/{platform}.xml")
    planned.write("waivers/waives.txt", "full:H100/test_a.py SKIP (1)")
    assert set(verified(planned, "xml", *PLAN)["missing"].values()) == {"shard-1 [A100]"}


def test_junit_ids_are_exact_or_unmatched(project):
    source = """
        import pytest
        class TestC:
            @pytest.mark.parametrize('x', ['p.q::r/s'])
            def test_t(self, x): pass
    """
    project.write("a.b/test_x.py", source)
    project.tests("test_y.py", "test_u")
    project("plan", "--splits", 2, "-o", "plan.json")
    for number, line in enumerate(project("command", "--plan", "plan.json").lines):
        project.execute(line, f"--junitxml=xml/{number}.xml")
    assert verified(project, "xml", "--plan", "plan.json", code=0)["tests"] == 2
    assert "--plan" in project.refused("verify", "xml")
    project("durations", "update", "xml")
    assert "a.b/test_x.py::TestC::test_t[p.q::r/s]" in project.read(".test_durations")

    project.tests("test_z.py", "test_new")
    project.pytest("--junitxml=xml/all.xml")
    found = verified(project, "xml", "--plan", "plan.json")
    assert len(found["doubled"]) == 2
    assert list(found["unplanned"]) == ["test_z.py::test_new"]
    (project / "test_z.py").unlink()
    assert "no id found for test_z.test_new" in verified(project, "xml", "--plan", "plan.json")["problems"][0]
