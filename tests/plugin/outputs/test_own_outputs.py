"""Recorded shards that share a checkout keep their files apart."""

from xml.etree import ElementTree

import pytest

WRITES_ITS_FOLDERS = """
    import pytest, tempfile
    @pytest.mark.parametrize("number", [1, 2])
    def test_a(number, tmp_path):
        (tmp_path / "kept").touch()
        open(f"temp-{number}", "w").write(tempfile.gettempdir())
"""


@pytest.fixture(autouse=True)
def own_temp_root(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))


def run_both(project, *args):
    lines = project("command", "--splits", 2, "--record", "results", "--format", "shell", "--", *args).out
    project.bash(f"set -e\n{lines}")


def names_in(file):
    return sorted(case.get("name") for case in ElementTree.parse(file).iter("testcase"))


@pytest.mark.parametrize("workers", [[], ["-n1"]])
def test_each_shard_has_its_own_temporary_folders(project, tmp_path, workers):
    project.write("pytest.ini", "[pytest]\naddopts = --basetemp=base")
    project.write("test_a.py", WRITES_ITS_FOLDERS)
    run_both(project, *workers)
    first, second = project.read("temp-1"), project.read("temp-2")
    assert first != second
    assert first.startswith(str(tmp_path / "temp/shard-"))
    assert len({path.resolve() for path in (project / "base").rglob("kept")}) == 2


def test_tmp_path_stays_where_pytest_puts_it(project, tmp_path):
    project.write("test_a.py", WRITES_ITS_FOLDERS)
    run_both(project)
    assert len({path.resolve() for path in tmp_path.glob("temp/pytest-of-*/*/*/kept")}) == 2


def test_a_tmpdir_in_the_settings_is_left_as_it_is(project, tmp_path):
    project.write("shardctl.yaml", {"pytest": {"env": {"TMPDIR": str(tmp_path)}}})
    project.write("test_a.py", WRITES_ITS_FOLDERS)
    run_both(project)
    assert project.read("temp-1") == project.read("temp-2") == str(tmp_path)


def test_each_shard_keeps_its_junit_file_and_leaves_a_whole_copy_where_it_was_asked_for(project):
    project.tests("test_a.py", "test_a", "test_b")
    run_both(project, "--junitxml=out/junit.xml")
    first, second = sorted((project / "results").glob("*.xml"))
    assert [names_in(first), names_in(second)] == [["test_a"], ["test_b"]]
    assert (project / "out/junit.xml").read_bytes() == second.read_bytes()
    project("verify", "results")


def test_run_leaves_one_junit_file_of_all_shards_unless_each_has_its_own_name(project):
    project.tests("test_a.py", "test_a", "test_b")
    project("run", "--splits", 2, "--", "--junitxml=junit.xml")
    assert names_in(project / "junit.xml") == ["test_a", "test_b"]

    project.write("shardctl.yaml", "pytest: {args: ['--junit-xml=junit-{group}.xml']}")
    project("run", "--splits", 2)
    assert [names_in(path) for path in sorted(project.root.glob("junit-*"))] == [["test_a"], ["test_b"]]


def test_each_stages_junit_file_holds_only_its_own_shards(project):
    project.tests("test_a.py", "test_one", "test_two")
    stages = [{"name": name, "args": [f"-k{name}", f"--junitxml={name}.xml"]} for name in ("one", "two")]
    project.write("shardctl.yaml", {"stages": stages})
    project("run", "--stage-list", "*")
    assert [names_in(project / "one.xml"), names_in(project / "two.xml")] == [["test_one"], ["test_two"]]
