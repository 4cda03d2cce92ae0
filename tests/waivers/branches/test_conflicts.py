import random

import pytest
from support import WAIVES

from shardctl.waivers.file import WaivesFile

A, B = "t.py::a SKIP (1)\n", "t.py::b SKIP (1)\n"
NEW = "u.py::n SKIP (5)\n"


@pytest.fixture
def repo(project):
    project.commit(waives=A + B)
    return project


def findings(repo, *args, code=None):
    found = repo("waivers", "conflicts", "--base", "main", "--format", "json", *args, code=code).json
    return [(f["level"], f["kind"], *sorted(party["branch"] for party in f["parties"])) for f in found]


@pytest.mark.parametrize(
    ("one", "other", "level", "kind"),
    [
        (A + B + NEW, A + B + NEW.replace("5", "6"), "conflict", "different-terms"),
        (A + B + NEW, A + B + NEW.replace("SKIP", "XFAIL"), "conflict", "different-terms"),
        (B, A.replace("1", "2") + B, "conflict", "removed-and-changed"),
        (B, "t.py SKIP (2)\n" + A + B, "conflict", "hidden-unwaive"),
        ("t.py SKIP (2)\n" + A + B, B, "conflict", "hidden-unwaive"),
        (B, B, "overlap", "same-change"),
        (A + B + NEW, A + B + NEW.replace("5", "#5"), "overlap", "same-change"),
        (B + A, A, None, None),
        (B, A, None, None),
    ],
)
def test_kinds_between_branches_and_against_the_base(repo, one, other, level, kind):
    repo.write("one.py", "its own work")
    repo.branch("one", one)
    repo.branch("other", other)
    code = int(level == "conflict")
    assert findings(repo, code=code) == ([(level, kind, "one", "other")] if kind else [])
    assert findings(repo, "one", "--strict", code=0) == ([("notice", kind, "one", "other")] if kind else [])
    findings(repo, "--strict", code=int(bool(kind)))
    repo.git("merge", "-q", "other")
    assert findings(repo, "one", code=code) == ([(level, kind, "main", "one")] if kind else [])


def test_a_finding_names_tests_branches_bugs_commits_and_the_way_out(repo):
    removal = repo.branch("fix", B)
    relink = repo.commit(waives=A.replace("1", "2") + B)
    repo.commit("later")
    repo.write(WAIVES, "the work tree plays no part")
    assert repo("waivers", "conflicts", "fix", "--base", "main", code=1).lines[:3] == [
        "conflict: removed-and-changed: t.py::a",
        f"    fix removed t.py::a SKIP (1) in {removal[:9]}",
        f"    main changed t.py::a SKIP (2) in {relink[:9]}",
    ]


@pytest.mark.parametrize("merges_main", [False, True])
def test_a_cherry_picked_waiver_that_would_return(repo, merges_main):
    repo.git("branch", "release")
    repo.commit("unrelated")
    waived = repo.commit("waive", waives=A + B + NEW)
    repo.commit("unwaive", waives=A + B)
    repo.git("switch", "-q", "release")
    repo.git("cherry-pick", waived)
    if merges_main:
        repo.git("merge", "-q", "main")
    assert findings(repo) == findings(repo, "release") == [("conflict", "revived", "main", "release")]
    assert "comes back" in repo("waivers", "overlay", "main").err
    repo.branch("on-purpose", A + B + NEW)
    assert ("conflict", "revived", "main", "on-purpose") not in findings(repo)


def test_merged_squashed_stacked_and_remote_copies_are_no_finding(repo, tmp_path):
    repo.branch("merged", B)
    repo.write("code.py", "work")
    repo.branch("squashed", A + B + NEW)
    repo.git("merge", "-q", "--squash", "squashed")
    repo.commit("squash")
    repo.git("merge", "-q", "merged")
    repo.commit("unwaive it again", waives=B)
    repo.branch("lower", "")
    repo.branch("upper", "z.py SKIP (9)\n", start="lower")
    repo.git("clone", "-q", repo.root, tmp_path / "clone")
    clone = type(repo)(tmp_path / "clone")
    clone.write("reworked.py", "")
    clone.branch("lower", "")
    assert findings(repo, "--strict", code=0) == []
    assert findings(clone, code=0) == [("overlap", "same-change", "lower", "origin/upper")]


def test_no_false_all_clear(repo, tmp_path):
    repo.branch("broken", A + "<<<<<<< ours\n" + B)
    assert findings(repo, code=1) == [("conflict", "unreadable", "broken")]
    assert "Nearest: main" in repo.refused("waivers", "conflicts", "--base", "mian")
    assert "'nope' is not a branch" in repo.refused("waivers", "conflicts", "nope", "--base", "main")
    assert "no branch has" in repo.refused("waivers", "conflicts", "--base", "main", "--waives-file", "w.txt")
    repo.commit()
    repo.git("clone", "-q", "--depth=1", f"file://{repo.root}", tmp_path / "shallow")
    assert "shallow" in type(repo)(tmp_path / "shallow").refused("waivers", "conflicts", "--base", "main")


@pytest.mark.parametrize("seed", range(12))
def test_random_histories_against_a_model_and_real_merges(project, seed):
    chance, tests = random.Random(seed), [f"t.py::{name}" for name in "abcd"]

    def edit(state):
        state = state | {chance.choice(tests): chance.choice([None, 1, 2])}
        project.write(f"code-{chance.random()}.py", "work")
        project.commit(waives="".join(f"{test} SKIP ({bug})\n" for test, bug in sorted(state.items()) if bug))
        return state

    project("init")
    (project / ".git/hooks/pre-commit").unlink()
    base = theirs = ours = edit(dict.fromkeys(tests[:2], 1))
    project.git("switch", "-qc", "side")
    for _ in range(4):
        theirs = edit(theirs)
    project.git("switch", "-q", "main")
    removed = set()
    for _ in range(6):
        before, ours = ours, edit(ours)
        removed |= {(test, bug) for test, bug in before.items() if bug and not ours[test]}
    changed = {test: {side.get(test) for side in (ours, theirs)} - {base.get(test)} for test in tests}
    clashes = {test for test in tests if len(changed[test]) == 2}
    revived = {t for t in tests if not base.get(t) and not ours.get(t) and (t, theirs.get(t)) in removed}

    found = project(
        "waivers", "conflicts", "side", "--base", "main", "--format=json", code=int(bool(clashes | revived))
    ).json
    assert {f["test"] for f in found if f["kind"] == "revived"} == revived
    assert {f["test"] for f in found if f["level"] == "conflict"} == clashes | revived
    project.git("merge", "side", code=int(bool(clashes)))
    result = {
        w.test: int(w.reason) for w in WaivesFile(project.read(WAIVES)).parsed[0] if w.test not in clashes
    }
    expected = {test: next(iter(changed[test]), base.get(test)) for test in tests if test not in clashes}
    assert result == {test: bug for test, bug in expected.items() if bug}


def test_a_revival_after_a_relink_inside_a_merged_branch(repo):
    repo.branch("release", A + B + NEW)
    repo.git("switch", "-qc", "feature")
    for text in (NEW, NEW.replace("5", "8"), ""):
        repo.commit(waives=A + B + text)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "feature")
    assert findings(repo, "release") == [("conflict", "revived", "main", "release")]
    assert repo("waivers", "diff", "release", "main").lines == [
        "port to release: u.py::n SKIP (5), removed on main"
    ]


def test_a_branch_from_before_the_file_was_moved(repo):
    repo.branch("old", A.replace("1", "2") + B)
    repo.git("mv", WAIVES, "w.txt")
    repo.commit()
    repo.write("w.txt", B)
    repo.commit()
    assert findings(repo, "--waives-file", "w.txt") == [("conflict", "removed-and-changed", "main", "old")]


@pytest.mark.parametrize(("change", "kind"), [(A + B + NEW, "revived"), (B, "removed-and-changed")])
def test_a_change_that_the_base_later_made_and_took_back(repo, change, kind):
    repo.branch("side", change)
    repo.commit("the same change", waives=change)
    repo.commit("taken back", waives=A + B)
    assert findings(repo, code=1) == [("conflict", kind, "main", "side")]
