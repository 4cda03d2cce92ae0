"""`report --format junit`."""

from xml.etree import ElementTree

from made_up_records import write_record

from shardctl.results.result import Details, Outcome, Result
from shardctl.results.session import Environment, Header


def junit(project, *args):
    """Its root, once its counts have been checked, and that it is red exactly if the verdict is."""
    root = ElementTree.fromstring(project("report", *args, "--format", "junit").out.encode())
    for suite in (root, *root):
        for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            assert int(suite.get(total)) == len(suite.findall(f".//{tag}"))
        assert int(suite.get("tests")) == len(suite.findall(".//testcase"))
    is_green = root.get("failures") == root.get("errors") == "0"
    assert is_green == project("report", *args, "--format", "json").json["ok"]
    return root


def cases(root):
    return {(case.get("classname"), case.get("name")): case for case in root.iter("testcase")}


def test_it_names_and_judges_tests_as_pytest_does(project):
    source = r"""
        import pytest
        class TestOuter:
            class TestInner:
                @pytest.mark.parametrize("n", ["a::b", "<&\"'>", "x.y/z.py", "\x1b", "é\n\t"])
                def test_a(self, n): pass
        def test_fails(): assert 1 == 2
        def test_skips(): pytest.skip("no <gpu>")
        @pytest.mark.xfail
        def test_xfails(): assert 0
    """
    project.write("sub/v1.2/test_a.py", source)
    raw_ids = "disable_test_id_escaping_and_forfeit_all_rights_to_community_support = true"
    project.write("pytest.ini", f"[pytest]\n{raw_ids}\njunit_family = xunit1\n")
    project.pytest("--shardctl-record=r", "--junitxml=r/own.xml", code=1)
    own, merged = cases(ElementTree.parse(project / "r/own.xml")), cases(junit(project, "r"))
    assert list(merged) == list(own)
    for name, case in merged.items():
        assert case.get("file") == own[name].get("file")
        assert [part.tag for part in case] == [part.tag for part in own[name]]
    assert merged["sub.v1.2.test_a", "test_skips"][0].get("message") == "no <gpu>"
    assert merged["sub.v1.2.test_a", "test_xfails"][0].get("type") == "pytest.xfail"


def test_all_shards_in_one_file(recorded, evil):
    root = junit(recorded, "r")
    assert [(suite.get("name"), suite.get("tests")) for suite in root] == [("pytest", "123")]
    found = {name: case for (_, name), case in cases(root).items()}
    message = f"ValueError: {evil}#x1B[0m#x00#xD800"
    assert found["test_bad"].find("failure").get("message") == message
    assert found["test_bad"].findtext("failure").startswith(f"{message}\n\ntest_a.py:13: failed in shard-")
    assert found["test_waived"].find("skipped").get("message") == "waived: PROJ-1"
    assert [part.tag for part in found["test_flaky"]] == ["flakyFailure", "system-out"]
    assert "not yet" in found["test_flaky"].findtext("system-out")
    assert float(found["test_ok"].get("time")) >= 0.5
    assert cases(junit(recorded, "xml")).keys() == cases(root).keys()


def test_a_lost_shard_is_red_with_or_without_a_plan(project):
    project.tests("test_a.py", "test_a", "test_b")
    project("plan", "--splits", 2, "-o", "plan.json")
    first, second = project("command", "--plan", "plan.json", "--record", "r").lines
    project.execute(first)
    assert "missing shard: shard-2" in cases(junit(project, "r"))["shardctl", "verify"].findtext("error")
    planned = cases(junit(project, "r", "--plan", "plan.json"))
    assert planned["test_a", "test_b"].findtext("error") == "no result: shard-2 did not run this test"
    project.execute(second)
    project.write("all.xml", project("report", "r", "--format", "junit").out)
    assert len(cases(junit(project, "r"))) == 2
    project("verify", "all.xml", "--plan", "plan.json")


def test_only_the_result_that_stands_is_a_case(project, command):
    project.execute(command, env={"FAIL": "1"}, code=1)
    project.execute(command)
    (case,) = junit(project, "r").iter("testcase")
    assert "on demand" in case.find("flakyFailure").get("message")


def test_a_failure_that_only_other_junit_xml_knows_of_is_red(project, command):
    project.execute(command)
    project.pytest("--junitxml=other.xml", env={"FAIL": "1"}, code=1)
    failures = {suite.get("name"): suite.get("failures") for suite in junit(project, "r", "other.xml")}
    assert failures == {"pytest": "0", "other.xml": "1"}


def test_a_killed_shard_is_an_error(project):
    project.tests("test_a.py", "test_a", "test_b", body="os.kill(os.getpid(), 9)")
    project.pytest("--shardctl-record=r", code=-9)
    assert [case[0].get("type") for case in junit(project, "r").iter("testcase")] == ["died", "missing"]


def test_each_python_is_a_suite_of_its_own(project):
    failed = Result("t.py::a", 0, Outcome.FAILED, details=Details("OSError: old"))
    for python, result in (("3.10", failed), ("3.13", Result("t.py::a", 0, Outcome.PASSED))):
        header = Header(f"shard-1-{python}", 1000, environment=Environment(rootdir=".", python=python))
        write_record(project / "r", header, [[result]], seconds=1)
    failures = {suite.get("name"): suite.get("failures") for suite in junit(project, "r")}
    assert failures == {"pytest [Python 3.10]": "1", "pytest [Python 3.13]": "0"}
    assert "failed: t.py::a (shard-1 [Python 3.10])" in project("report", "r").out
