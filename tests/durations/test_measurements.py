"""Times that no test can have taken."""

import json
import re

import pytest

TEST = "test_a.py::test_a"
OTHER = "test_a.py::test_b"


@pytest.fixture
def two_tests(project):
    project.tests("test_a.py", "test_a", "test_b")
    return project


def assert_only_the_other_is_stored(project, results):
    done = project("durations", "update", results, "--trust")
    assert f"rejected an impossible time for {TEST}:" in done.err
    assert list(json.loads(project.read(".test_durations"))) == [OTHER]


@pytest.mark.parametrize(
    "suite, case",
    [
        *(("1", time) for time in ("2208988069.2", "-3", "nan", "inf", "soon", "86400")),
        *((time, "2208988069.2") for time in ("", "0", "-5", "2208988070")),
    ],
)
def test_in_junit(two_tests, suite, case):
    xml = f"""
        <testsuite time="{suite}">
        <testcase classname="test_a" name="test_a" time="{case}"/>
        <testcase classname="test_a" name="test_b" time="1.4"/>
        </testsuite>
    """
    two_tests.write("j.xml", xml)
    assert_only_the_other_is_stored(two_tests, "j.xml")
    assert two_tests("report", "j.xml", "--format", "json").json["shards"][0]["actual"] < 2


@pytest.mark.parametrize("seconds", [2208988069.2, 1e300, -3, float("nan"), float("inf")])
def test_in_a_file_of_store_durations(two_tests, seconds):
    two_tests.write("shard.json", {TEST: seconds, OTHER: 1})
    assert_only_the_other_is_stored(two_tests, "shard.json")


def test_in_a_record(two_tests):
    two_tests.pytest("--shardctl-record=r")
    (record,) = (two_tests / "r").glob("*.jsonl")
    record.write_text(re.sub(r'"call":\d+', '"call":2208988069200000', record.read_text(), count=1))
    assert_only_the_other_is_stored(two_tests, "r")


def test_one_that_is_stored_already_is_reported_and_gives_way_at_once(two_tests):
    two_tests.write(".test_durations", {TEST: 2208988069.2, OTHER: 1})
    assert two_tests("durations", "check", "--format", "json").json["impossible"] == [TEST]
    two_tests.write("shard.json", {TEST: 2.5})
    two_tests("durations", "update", "shard.json")
    assert json.loads(two_tests.read(".test_durations")) == {TEST: 2.5, OTHER: 1}


@pytest.mark.parametrize("seconds", [-3, "soon", 1e12])
def test_a_stored_value_that_is_no_duration_is_refused(two_tests, seconds):
    two_tests.write(".test_durations", {TEST: seconds, OTHER: 1})
    two_tests.write("shard.json", {TEST: 2.5})
    assert f"the duration of {TEST} is" in two_tests.refused("durations", "update", "shard.json")
    assert json.loads(two_tests.read(".test_durations")) == {TEST: seconds, OTHER: 1}
