"""`shardctl waivers merge`, as real git runs it."""

import sys

import pytest
from support import WAIVES


@pytest.fixture
def repo(project_with_driver):
    project_with_driver.commit(waives="t.py::b SKIP (1)\nt.py::d SKIP (1)\n")
    return project_with_driver


@pytest.mark.parametrize("verb", ["merge", "rebase", "cherry-pick"])
def test_git_merges_neighbouring_edits_through_the_driver(repo, verb):
    repo.branch("other", "t.py::a SKIP (2)\nt.py::b SKIP (1)\n")
    repo.commit(waives="t.py::c SKIP (3)\nt.py::d SKIP (1)\n")
    repo.git(verb, "other")
    assert repo.read(WAIVES) == "t.py::a SKIP (2)\nt.py::c SKIP (3)\n"


@pytest.mark.parametrize("config", ["", "not: valid"])
def test_a_true_conflict_gets_markers_even_if_the_driver_cannot_run(repo, config):
    repo.branch("other", "t.py::b SKIP (2)\nt.py::d SKIP (1)\n")
    repo.write("shardctl.yaml", config)
    repo.commit(waives="t.py::d SKIP (1)\n")
    repo.git("merge", "other", code=1)
    assert "=======\nt.py::b SKIP (2)\n>>>>>>>" in repo.read(WAIVES)


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        pytest.param(
            "t.py SKIP (1)\nt.py::a SKIP (1)\n",
            "t.py SKIP (1)\n",
            "t.py::a SKIP (1)\n",
            id="each drops the waiver that the other keeps",
        ),
        pytest.param(
            "t.py::a SKIP (1)\n",
            "t.py::a[1] SKIP (1)\n",
            "t.py::a[2] SKIP (1)\n",
            id="each narrows it to another case",
        ),
        pytest.param(
            "t.py::a SKIP (1)\n", "moved.py::a SKIP (1)\n", "", id="one moves what the other unwaives"
        ),
    ],
)
def test_changes_to_different_lines_that_undo_each_other(repo, base, ours, theirs):
    repo.commit(waives=base)
    repo.branch("one", ours)
    repo.branch("other", theirs)
    repo("waivers", "conflicts", "--base", "main", code=1)
    repo.git("merge", "one")
    repo("waivers", "conflicts", "other", "--base", "main", code=1)
    repo.git("merge", "other", code=1)
    assert "=======" in repo.read(WAIVES)


def test_git_merges_by_line_if_shardctl_cannot_be_imported(repo, tmp_path):
    first = "t.py::a SKIP (3)\n"
    base = repo.read(WAIVES)
    last = "t.py::z SKIP (2)\n"
    repo.branch("other", base + last)
    repo.commit(waives=first + base)
    (tmp_path / "shardctl.py").write_text("raise ImportError")
    assert "ImportError" in repo.git("merge", "other", env={"PYTHONPATH": str(tmp_path)}).err
    assert repo.read(WAIVES) == first + base + last


def test_the_driver_does_not_load_gitpython(repo):
    driver = ["-m", "shardctl", "waivers", "merge", WAIVES, WAIVES, WAIVES]
    import_times = repo.run(sys.executable, "-X", "importtime", *driver).err
    modules = {line.rpartition("|")[2].strip() for line in import_times.splitlines()}
    assert "click" in modules
    assert "git" not in modules
