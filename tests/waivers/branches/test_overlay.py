"""`shardctl waivers overlay`."""

import pytest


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


def fork(project, base, ours, main):
    project.commit(waives=base)
    project.branch("work", ours)
    project.commit(waives=main)
    project.git("switch", "-q", "work")


@pytest.mark.parametrize(
    ("ours", "main", "winner"),
    [
        ("SKIP (1)", "SKIP (2)", "SKIP (1)"),
        ("XFAIL (1)", "SKIP (2)", "SKIP (2)"),
        ("SKIP (1)", "UNSTABLE (1)", "SKIP (1)"),
        ("SKIP (1) # until=2030-01-31", "SKIP (1)", "SKIP (1) # until=2030-01-31"),
    ],
)
def test_a_test_that_both_sides_waive_stays_waived(project, ours, main, winner):
    fork(project, "", f"t.py::a {ours}\n", f"t.py::a {main}\nt.py::b SKIP (3)\n")
    done = project("waivers", "overlay", "main")
    assert done.lines == [f"t.py::a {winner}", "t.py::b SKIP (3)"]
    assert "t.py::a: ours " in done.err
    assert f"so it gets {winner[:8]}" in done.err
    project("waivers", "conflicts", "work", "--base", "main", code=1)


@pytest.mark.parametrize("step", [1, -1])
def test_a_waiver_that_the_merge_would_lose_is_kept(project, step):
    wide, narrow = "t.py SKIP (1)\n", "t.py::a SKIP (1)\n"
    fork(project, wide + narrow, *[wide, narrow][::step])
    done = project("waivers", "overlay", "main")
    assert done.out == narrow
    assert "Both sides waive it" in done.err


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("anew", ["t.py::a SKIP (9)\n", "t.py SKIP (9)\nt.py::a SKIP (1)\n"])
def test_it_prints_nothing_if_only_one_side_wants_the_test_run(project, anew, step):
    fork(project, "t.py::a SKIP (1)\n", *["", anew][::step])
    done = project("waivers", "overlay", "main", code=1)
    assert done.out == ""
    assert "Merge main into this branch" in done.err


@pytest.mark.parametrize("main", ["d/t.py::a SKIP (2)\n", "d SKIP (2)\nd/t.py::a SKIP (1)\n"])
def test_to_widen_a_waiver_is_not_to_unwaive_its_test(project, main):
    fork(project, "d/t.py::a SKIP (1)\n", "d/t.py SKIP (1)\n", main)
    assert set(project("waivers", "overlay", "main").lines) == {"d/t.py SKIP (1)", *main.splitlines()}
