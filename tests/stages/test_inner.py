"""Tests and waivers inside a mapped entry are found in that entry's shards."""

import pytest
from auditing import RESULTS, pruned, trial
from support import WAIVES

INNER = "unittest/dir/test_x.py::test_a"
CONFIG = """
    entries: [{prefix: unittest/, id: "test_unit.py::test_entry[{entry}]"}]
    stages:
      - {name: H100, splits: 2, test-db: {file: db.yml}}
      - {name: B200, test-list: b200.txt}
"""


@pytest.fixture(params=["unittest/dir", 'unittest/dir -k "a or b"', "unittest/other unittest/dir/test_x.py"])
def entry(request):
    return request.param


def declare(project, entry, b200="unittest/dir2"):
    """H100-2 runs the entry."""
    project.write("shardctl.yaml", CONFIG)
    project.write("db.yml", {"version": 1, "l0": [{"tests": [entry, "unittest/long"]}]})
    project.write("b200.txt", b200)
    project.write(
        ".test_durations",
        {f"test_unit.py::test_entry[{entry}]": 1, "test_unit.py::test_entry[unittest/long]": 9},
    )
    project.commit()


def shards(project, *args):
    return project(*args, "--format", "json").json["stages"]


def test_every_way_to_a_shard(project, entry):
    declare(project, entry)
    assert shards(project, "which", INNER) == ["H100-2"]
    assert shards(project, "which", "unittest/dir") == ["H100-2"]

    project.write(WAIVES, f"{INNER} SKIP (7)\n")
    assert f"{INNER} in {entry}  SKIP (7)" in project("which", "test_a").out
    assert shards(project, "which", "--bug", 7) == ["H100-2"]
    assert shards(project, "stages", "affected", "--base", "main") == ["H100-2"]
    assert shards(project, "bot", "/bot run --bug 7") == ["H100-2"]
    answer = project("bot", f"/bot run --test {INNER}").json
    assert answer["stages"] == ["H100-2"]
    assert f"{INNER} is waived, so H100-2 will skip it." in answer["notes"]
    assert project("stages", "check", "--no-collect").out == ""
    assert project("unwaive", 7, "--all").lines[-1] == '/bot run --stage-list "H100-2"'


def test_a_test_that_is_an_entry_and_runs_inside_another(project):
    declare(project, "unittest/dir", b200=INNER)
    inside, listed = project("which", INNER, "--format", "json").json["tests"]
    assert (inside["shard"], inside["inner"]) == ("H100-2", INNER)
    assert (listed["shard"], listed["inner"]) == ("B200-1", None)


@pytest.mark.parametrize("waiver", [f"full:B200/{INNER}", "unittest/elsewhere/test_x.py"])
def test_a_waiver_outside_the_entry_or_its_platform_never_applies(project, waiver):
    declare(project, "unittest/dir")
    project.write(WAIVES, f"{waiver} SKIP (7)\n")
    assert "never applies" in project("stages", "check", "--no-collect", code=1).out
    assert "no stage runs" in project.refused("which", "--bug", 7)


@pytest.mark.parametrize("wider", ["unittest/dir", "unittest/dir/test_x.py"])
def test_unwaive_suggests_no_shard_that_still_skips_the_test(project, wider):
    declare(project, "unittest/dir")
    project.write(WAIVES, f"{wider} SKIP (8)\n{INNER} SKIP (7)\n")
    assert "no stage runs these tests now" in project("unwaive", 7, "--all").err


@pytest.mark.parametrize(("entry", "gone"), [("unittest/other", [INNER]), ("unittest/dir", [])])
def test_passing_as_an_entry_says_nothing_of_the_runs_inside_another(project, entry, gone):
    source = f"""
        import pytest
        @pytest.mark.parametrize("entry", ["{INNER}", "{entry}", "unittest/long"])
        def test_entry(entry): pass
    """
    project.write("test_unit.py", source)
    project.write(WAIVES, f"{INNER} SKIP (7)\n")
    declare(project, entry, b200=INNER)
    trial(project, "--shardctl-platform=B200")
    assert pruned(project, RESULTS) == gone


def test_a_collected_test_that_runs_inside_an_entry_is_not_called_unrun(project):
    source = """
        import pytest
        @pytest.mark.parametrize("entry", ["unittest/dir", "unittest/long", "unittest/test_y.py::test_a"])
        def test_entry(entry): pass
    """
    project.write("test_unit.py", source)
    project.tests("unittest/dir/test_x.py", "test_a")
    project.tests("unittest/test_y.py", "test_a", "test_forgotten")
    declare(project, "unittest/dir", b200="unittest/test_y.py::test_a")
    (line,) = project("stages", "check", code=1).lines
    assert line.endswith("no stage runs 1 test: unittest/test_y.py::test_forgotten")
