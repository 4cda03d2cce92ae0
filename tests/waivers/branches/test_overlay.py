"""`shardctl waivers overlay`."""

import pytest
from support import WAIVES


@pytest.fixture
def repo(project):
    """On a branch that adds `a`, while main has removed `b` and added `c`."""
    project.commit(waives="t.py::b SKIP (1)\nt.py::d SKIP (1)\n")
    project.branch("old", "t.py::a SKIP (2)\nt.py::b SKIP (1)\nt.py::d SKIP (1)\n")
    project.commit(waives="t.py::c SKIP (3)\nt.py::d SKIP (1)\n")
    project.git("switch", "-q", "old")
    return project


def test_it_prints_the_merge_and_changes_nothing(repo):
    assert repo("waivers", "overlay", "main").out == "t.py::a SKIP (2)\nt.py::c SKIP (3)\nt.py::d SKIP (1)\n"
    assert repo.git("status", "--porcelain").out == ""


def test_it_prints_nothing_on_a_conflict(repo):
    repo.write(WAIVES, "t.py::b SKIP (9)\n")
    assert repo("waivers", "overlay", "main", code=1).out == ""
