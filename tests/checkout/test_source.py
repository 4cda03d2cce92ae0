"""Results count only for the code that they were made on."""

import shutil

import pytest
from support import WAIVES, Scratch, verified

from shardctl.checkout.source import Checkout, Source
from shardctl.config.project import Project


def source(scratch):
    return Checkout(Project(scratch.root)).source


@pytest.fixture
def repo(project):
    project.write(".gitignore", "r/\n__pycache__/\n")
    project.write("data.txt", "1")
    project.tests("test_a.py", "test_a", "test_b")
    project.commit()
    return project


def test_an_old_record_does_not_vouch_for_a_new_commit(repo):
    first, second = repo("command", "--splits", 2, "--record", "r").lines
    repo.execute(first)
    repo.execute(second)
    repo.write("data.txt", "2")
    repo.commit()
    assert "but this checkout is git:" in verified(repo, "r")["problems"][0]
    repo.execute(first)
    assert verified(repo, "r")["missing_shards"] == ["shard-2"]
    repo.execute(second)
    assert "left out 2 result files of other code" in repo("verify", "r").err
    assert "of different code" in repo("verify", repo / "r", cwd="..", code=1).out


@pytest.mark.parametrize("has_git", [True, False])
def test_a_rerun_after_an_edit_runs_everything(project, has_git):
    if not has_git:
        shutil.rmtree(project / ".git")
    project.write("test_a.py", "def test_a(): pass\ndef test_b(): assert 0")
    project("run", "--splits", 2, code=1)
    project.write("test_a.py", "def test_a(): assert 0\ndef test_b(): pass  # fixed")
    assert "failed: test_a.py::test_a" in project("run", "--rerun", code=1).out
    project.tests("test_a.py", "test_a", "test_b")
    assert project("run", "--rerun").out.endswith("PASSED: 2 passed in 2 shards\n")


def test_a_run_that_cannot_begin_leaves_no_latest(repo):
    repo("run", "--splits", 1)
    repo.write("test_new.py", "import missing")
    repo.refused("run", "--splits", 1)
    (repo / "test_new.py").unlink()
    assert "ended before it began" in repo.refused("run", "--rerun")
    repo.refused("verify", ".shardctl/latest")


def test_run_sees_a_crash_that_the_process_cannot(repo):
    repo.write("launch.sh", '"$@"; [ -e stable ] || exit 139')
    repo.write("shardctl.yaml", "pytest: {launcher: [sh, launch.sh]}")
    repo("run", "--splits", 1, code=1)
    assert "exited 139" in repo("verify", ".shardctl/latest/results", code=1).out
    repo.write("stable", "")
    repo("run", "--rerun")


def test_what_tests_write_is_no_part_of_the_source(repo):
    writes = "for name in ('data.txt', 'log', 'made.py'): print(f'x = {time.time()}', file=open(name, 'w'))"
    repo.tests("test_a.py", "test_a", "test_b", body=writes)
    before = source(repo).id
    for line in repo("command", "--splits", 2, "--record", "r").lines:
        repo.execute(line)
    assert source(repo).id == before
    assert "taken for their output: data.txt" in repo("verify", "r").err
    repo("run", "--splits", 2, "-j", 2)
    repo.write("data.txt", "by hand")
    assert "with changes to data.txt" in verified(repo, "r")["problems"][0]


@pytest.mark.parametrize("file", ["helper.py", "conftest.py"])
def test_code_that_changes_while_tests_run_is_another_source(repo, file):
    repo.write("helper.py", "")
    repo.tests("test_a.py", "test_a", "test_b", body=f"print('# an edit', file=open('{file}', 'a'))")
    repo("run", "--splits", 2, "-j", 1, code=1)


CODE_OR_TRACKED = ["data.txt", "new/helper.py", "pytest.ini", "kernel.cu"]
WAIVERS_DURATIONS_OR_EXCLUDED = [WAIVES, ".test_durations", "times.json", "docs/a/b.txt", "x.md"]
OUTPUTS = ["shard.log", "build/lib/a.py", "env/lib/a.py", "r/a.py"]


@pytest.mark.parametrize("name", [*CODE_OR_TRACKED, *WAIVERS_DURATIONS_OR_EXCLUDED, *OUTPUTS])
def test_which_changes_count(repo, name):
    counts = name in CODE_OR_TRACKED
    repo.write("shardctl.yaml", "source: {exclude: [docs/, '*.md']}")
    for tracked in (WAIVES, "docs/a/b.txt", "x.md"):
        repo.write(tracked, "")
    repo.write("times.json", {})
    repo.commit()
    repo.write("env/pyvenv.cfg", "")
    before = source(repo)
    repo.write(name, {"test_a.py::test_a": 1})
    after = source(repo)
    assert (after.id != before.id) == counts
    assert (after.commit != before.commit) == counts


def test_a_commit_or_a_clone_keeps_the_source(repo, tmp_path):
    repo.write("new.py", "")
    repo.write("data.txt", "2")
    (repo / "test_a.py").unlink()
    before = source(repo)
    repo.write("durations/h100.json", {"test_a.py::test_a": 1})
    tip = repo.commit(waives="a.py SKIP (1)\n")
    repo.git("clone", "-q", repo.root, tmp_path / "clone")
    assert source(repo) == source(Scratch(tmp_path / "clone")) == Source(before.id, commit=tip, branch="main")


def test_an_edit_in_a_submodule_counts(repo, tmp_path):
    library = Scratch(tmp_path / "library")
    library.write("lib.py", "")
    library.git("init", "-q")
    library.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    repo.commit()
    before = source(repo)
    repo.write("lib/output.log", "")
    assert source(repo) == before
    repo.write("lib/lib.py", "changed = True")
    assert source(repo).id != before.id


def test_a_node_without_git_is_told_its_source(repo, tmp_path):
    node = Scratch(tmp_path / "node")
    shutil.copytree(repo.root, node.root, ignore=shutil.ignore_patterns(".git"))
    first, second = repo("command", "--splits", 2, "--record", repo / "r").lines
    repo.execute(first)
    node.execute(second)
    assert repo("verify", "r").err == ""
    node.pytest("--shardctl-record=own", env={"SHARDCTL_SOURCE": source(repo).commit})
    assert repo("verify", node / "own").err == ""
    repo.write("data.txt", "2")
    repo.commit()
    verified(repo, node / "own")


def test_a_project_in_a_folder_that_git_ignores(repo):
    repo.tests("r/unpacked/test_u.py", "test_u")
    repo.pytest("--shardctl-record=out", cwd="r/unpacked")
    repo("verify", "out", cwd="r/unpacked")
    repo.tests("r/unpacked/test_u.py", "test_u", body="assert 0")
    repo("verify", "out", cwd="r/unpacked", code=1)


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_status_was_told_to_pass_over(repo, flag):
    before = source(repo)
    repo.git("update-index", flag, "data.txt")
    assert source(repo) == before
    repo.write("data.txt", "2")
    assert source(repo).id != before.id


def test_a_copy_without_git_is_compared_by_its_code(repo, tmp_path):
    node = Scratch(tmp_path / "node")
    shutil.copytree(repo.root, node.root, ignore=shutil.ignore_patterns(".git"))
    node.pytest("--shardctl-record=r")
    assert repo("verify", node / "r").err == ""
    repo.tests("test_a.py", "test_a", body="assert 0")
    verified(repo, node / "r")


def test_an_emptied_json_file_is_not_taken_for_durations(repo):
    repo.write("settings.json", {"size": 1})
    repo.commit()
    before = source(repo)
    repo.write("settings.json", {})
    assert source(repo).id != before.id
