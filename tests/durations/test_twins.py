"""Ids with the `@group` that xdist 3.8 and older add under `--dist loadgroup`."""

import json

import pytest

SOURCE = """
    import pytest
    @pytest.mark.xdist_group("db")
    def test_a(): pass
    @pytest.mark.xdist_group("db")
    @pytest.mark.parametrize("to", ["me@here"])
    def test_b(to): pass
"""
A, B = "test_a.py::test_a", "test_a.py::test_b[me@here]"
JUNIT = """
    <testsuite>
    <testcase classname="test_a" name="test_a@db" time="2"/>
    <testcase classname="test_a" name="test_b[me@here]@db" time="3"/>
    </testsuite>
"""


@pytest.fixture
def grouped(project):
    project.write("test_a.py", SOURCE)
    project.write("j.xml", JUNIT)
    project.write("shard.json", {f"{A}@db": 2, f"{B}@db": 3})
    return project


def updated(project, *args):
    project("durations", "update", *args)
    return json.loads(project.read(".test_durations"))


@pytest.mark.parametrize("results", ["j.xml", "shard.json"])
@pytest.mark.parametrize("old", [{}, {A: 1, B: 1}, {f"{A}@db": 1, f"{B}@db": 1}])
def test_both_keys_get_the_time_and_neither_is_dead(grouped, old, results):
    grouped.write(".test_durations", old)
    assert updated(grouped, results, "--prune") == {A: 2, f"{A}@db": 2, B: 3, f"{B}@db": 3}
    assert grouped("durations", "check").lines == [".test_durations: 2 of 2 tests match (100.0%)"]


def test_an_old_key_follows_its_plain_id_and_goes_with_it(grouped):
    old = {f"{A}@db": 1, f"{B}@db": 50, "test_a.py::test_gone": 1, "test_a.py::test_gone@db": 1}
    grouped.write(".test_durations", old)
    health = grouped("durations", "check", "--format", "json").json
    assert (health["matched"], health["dead"]) == (2, ["test_a.py::test_gone", "test_a.py::test_gone@db"])
    grouped.write("plain.json", {A: 2})
    assert updated(grouped, "plain.json", "--prune") == {A: 2, f"{A}@db": 2, f"{B}@db": 50}
    plan = grouped("plan", "--splits", 1, "--splitting-algorithm", "setup_aware", "--format", "json")
    assert plan.json["slowest"] == 52


def test_junit_goes_by_the_plain_ids_even_without_the_files(grouped):
    grouped("plan", "--splits", 1, "-o", "plan.json")
    grouped.write("failed.xml", JUNIT.replace('"2"/>', '"2"><failure/></testcase>'))
    assert grouped("waive", 1, "--junit", "failed.xml").out == f"+ {A} SKIP (1)\n"
    (grouped / "test_a.py").unlink()
    assert "2 tests ran exactly once" in grouped("verify", "j.xml", "--plan", "plan.json").out


@pytest.mark.parametrize("results", ["r", "j.xml", "shard.json"])
def test_an_at_sign_can_be_an_ids_own(project, results):
    source = """
        def test_mail(): pass
        for name in ("test_mail@a", "test_mail@b", "test_user@home"):
            globals()[name] = lambda: None
    """
    project.write("pkg@2/test_a.py", source)
    stored = ("--store-durations", "--durations-path=shard.json")
    project.pytest("--shardctl-record=r", "--junitxml=j.xml", *stored)
    tests = sorted(json.loads(project.read("shard.json")))
    assert len(tests) == 4
    assert sorted(updated(project, results, "--prune")) == tests


def test_other_collectors_names_are_their_own(project):
    times = {"spec.yaml::me": 1, "spec.yaml::me@home": 2, "spec.yaml::you@work": 3}
    project.write(".test_durations", times)
    project.write("shard.json", {"spec.yaml::me": 4, "spec.yaml::you@work": 5})
    assert list(updated(project, "shard.json").values()) == [4, 2, 5]


def test_a_record_gives_every_key_that_pytest_split_looks_for(grouped):
    """Whether or not the installed xdist adds suffixes."""
    stored = ("--store-durations", "--durations-path=theirs.json")
    grouped.pytest("-n1", "--dist=loadgroup", "--shardctl-record=r", *stored)
    assert updated(grouped, "r").keys() == {A, B, *json.loads(grouped.read("theirs.json"))}
