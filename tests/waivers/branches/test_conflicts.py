"""`shardctl waivers conflicts`, in real repositories."""

import random
from itertools import pairwise
from typing import NamedTuple

import pytest
from support import WAIVES, Scratch

from shardctl.waivers.file import WaivesFile

#: Main starts with these two.
A = "t.py::a SKIP (1)\n"
B = "t.py::b SKIP (1)\n"
A_RELINKED = "t.py::a SKIP (2)\n"
WHOLE_FILE = "t.py SKIP (2)\n"
NEW = "u.py::n SKIP (5)\n"
NEW_RELINKED = "u.py::n SKIP (6)\n"
NEW_AS_XFAIL = "u.py::n XFAIL (5)\n"
NEW_RESPELLED = "u.py::n SKIP (#5)\n"


class FoundCollision(NamedTuple):
    level: str
    kind: str
    #: In alphabetical order.
    branches: list[str]


@pytest.fixture
def repo(project):
    project.commit(waives=A + B)
    return project


def collisions(repo, *args, code=None):
    """What the command finds, with main as the base."""
    done = repo("waivers", "conflicts", "--base", "main", "--format", "json", *args, code=code)
    found = []
    for collision in done.json:
        branches = sorted(party["branch"] for party in collision["parties"])
        found.append(FoundCollision(collision["level"], collision["kind"], branches))
    return found


def make_two_branches(repo, one, other):
    """`one` changes another file too, so that it is never taken for a copy of `other`."""
    repo.write("one.py", "its own work")
    repo.branch("one", one)
    repo.branch("other", other)


@pytest.mark.parametrize(
    ("one", "other", "level", "kind"),
    [
        (A + B + NEW, A + B + NEW_RELINKED, "conflict", "different-terms"),
        (A + B + NEW, A + B + NEW_AS_XFAIL, "conflict", "different-terms"),
        (B, A_RELINKED + B, "conflict", "removed-and-changed"),
        (B, WHOLE_FILE + A + B, "conflict", "hidden-unwaive"),
        (WHOLE_FILE + A + B, B, "conflict", "hidden-unwaive"),
        (B, B, "overlap", "same-change"),
        (A + B + NEW, A + B + NEW_RESPELLED, "overlap", "same-change"),
    ],
)
def test_kinds_between_branches_and_against_the_base(repo, one, other, level, kind):
    make_two_branches(repo, one, other)
    code = 1 if level == "conflict" else 0
    assert collisions(repo, code=code) == [FoundCollision(level, kind, ["one", "other"])]
    assert collisions(repo, "one", "--strict", code=0) == [FoundCollision("notice", kind, ["one", "other"])]
    collisions(repo, "--strict", code=1)
    repo.git("merge", "-q", "other")
    assert collisions(repo, "one", code=code) == [FoundCollision(level, kind, ["main", "one"])]


@pytest.mark.parametrize(
    ("one", "other"),
    [pytest.param(B + A, A, id="a new order and a removal"), pytest.param(B, A, id="two removals")],
)
def test_unrelated_changes_do_not_collide(repo, one, other):
    make_two_branches(repo, one, other)
    assert collisions(repo, code=0) == []
    assert collisions(repo, "one", "--strict", code=0) == []
    collisions(repo, "--strict", code=0)
    repo.git("merge", "-q", "other")
    assert collisions(repo, "one", code=0) == []


def test_a_collision_names_tests_branches_bugs_commits_and_the_way_out(repo):
    removal = repo.branch("fix", B)
    relink = repo.commit(waives=A_RELINKED + B)
    repo.commit("later")
    repo.write(WAIVES, "the work tree plays no part")
    assert repo("waivers", "conflicts", "fix", "--base", "main", code=1).lines == [
        "conflict: removed-and-changed: t.py::a",
        f"    fix removed t.py::a SKIP (1) in {removal[:9]}",
        f"    main changed t.py::a SKIP (2) in {relink[:9]}",
        "    Find out whether the test is fixed. Then keep either the removal or the change.",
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
    revival = FoundCollision("conflict", "revived", ["main", "release"])
    assert collisions(repo) == [revival]
    assert collisions(repo, "release") == [revival]
    assert "comes back" in repo("waivers", "overlay", "main").err

    repo.branch("on-purpose", A + B + NEW)
    assert FoundCollision("conflict", "revived", ["main", "on-purpose"]) not in collisions(repo)


def test_merged_squashed_stacked_and_remote_copies_are_no_collision(repo, tmp_path):
    repo.branch("merged", B)
    repo.write("code.py", "work")
    repo.branch("squashed", A + B + NEW)
    repo.git("merge", "-q", "--squash", "squashed")
    repo.commit("squash")
    repo.git("merge", "-q", "merged")
    repo.commit("unwaive it again", waives=B)
    repo.branch("lower", "")
    repo.branch("upper", "z.py SKIP (9)\n", start="lower")
    assert collisions(repo, "--strict", code=0) == []

    # A reworked `lower` does not collide with origin/lower, but origin/upper is not stacked on it.
    repo.git("clone", "-q", repo.root, tmp_path / "clone")
    clone = Scratch(tmp_path / "clone")
    clone.write("reworked.py", "")
    clone.branch("lower", "")
    assert collisions(clone, code=0) == [FoundCollision("overlap", "same-change", ["lower", "origin/upper"])]


def test_no_false_all_clear(repo, tmp_path):
    repo.branch("broken", A + "<<<<<<< ours\n" + B)
    assert collisions(repo, code=1) == [FoundCollision("conflict", "unreadable", ["broken"])]
    assert "Nearest: main" in repo.refused("waivers", "conflicts", "--base", "mian")
    assert "'nope' is not a branch" in repo.refused("waivers", "conflicts", "nope", "--base", "main")
    assert "no branch has" in repo.refused("waivers", "conflicts", "--base", "main", "--waives-file", "w.txt")
    repo.commit()
    repo.git("clone", "-q", "--depth=1", f"file://{repo.root}", tmp_path / "shallow")
    assert "shallow" in Scratch(tmp_path / "shallow").refused("waivers", "conflicts", "--base", "main")


def test_a_revival_after_a_relink_inside_a_merged_branch(repo):
    repo.branch("release", A + B + NEW)
    repo.git("switch", "-qc", "feature")
    repo.commit(waives=A + B + NEW)
    repo.commit(waives=A + B + NEW_RELINKED)
    repo.commit(waives=A + B)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "feature")
    assert collisions(repo, "release") == [FoundCollision("conflict", "revived", ["main", "release"])]
    assert repo("waivers", "diff", "release", "main").lines == [
        "port to release: u.py::n SKIP (5), removed on main"
    ]


@pytest.mark.parametrize("merge_diffs", ["separate", "combined"])
def test_a_removal_in_a_merge_commit_is_seen_whatever_the_users_settings(repo, merge_diffs):
    repo.git("config", "log.diffMerges", merge_diffs)
    repo.branch("release", A + B + NEW)
    repo.branch("feature")
    repo.commit("waive", waives=A + B + NEW)
    repo.git("merge", "-q", "--no-commit", "feature")
    repo.commit("merge, and unwaive", waives=A + B)
    assert collisions(repo, "release") == [FoundCollision("conflict", "revived", ["main", "release"])]


def test_a_branch_from_before_the_file_was_moved(repo):
    repo.branch("old", A_RELINKED + B)
    repo.git("mv", WAIVES, "w.txt")
    repo.commit()
    repo.write("w.txt", B)
    repo.commit()
    found = collisions(repo, "--waives-file", "w.txt")
    assert found == [FoundCollision("conflict", "removed-and-changed", ["main", "old"])]


@pytest.mark.parametrize(("change", "kind"), [(A + B + NEW, "revived"), (B, "removed-and-changed")])
def test_a_change_that_the_base_later_made_and_took_back(repo, change, kind):
    repo.branch("side", change)
    repo.commit("the same change", waives=change)
    repo.commit("taken back", waives=A + B)
    assert collisions(repo, code=1) == [FoundCollision("conflict", kind, ["main", "side"])]


#: In the model below, a state gives each of these tests its bug, or None if it is not waived.
MODEL_TESTS = ["t.py::a", "t.py::b", "t.py::c", "t.py::d"]


class Prediction(NamedTuple):
    disputed: set[str]
    revived: set[str]
    #: The bug of each test that is waived after the merge, and not disputed.
    merged: dict[str, int]


def commit_random_edits(repo, state, number, chance):
    """Each commit sets one test's bug and adds some code. Returns the state after each."""
    states = []
    for _ in range(number):
        state = state | {chance.choice(MODEL_TESTS): chance.choice([None, 1, 2])}
        repo.write(f"code-{chance.random()}.py", "work")
        repo.commit(waives="".join(f"{test} SKIP ({bug})\n" for test, bug in state.items() if bug))
        states.append(state)
    return states


def removed_bugs(test, states):
    """The bugs under which a test was waived just before an edit unwaived it."""
    return {old[test] for old, new in pairwise(states) if not new[test]}


def predict(fork, main_states, side):
    """What merging `side` should do, given each state that main has been in since the fork."""
    main = main_states[-1]
    prediction = Prediction(disputed=set(), revived=set(), merged={})
    for test in MODEL_TESTS:
        new_bugs = {main[test], side[test]} - {fork[test]}
        if len(new_bugs) == 2:
            prediction.disputed.add(test)
            continue
        (bug,) = new_bugs or {fork[test]}
        if bug:
            prediction.merged[test] = bug
        only_side_waives = side[test] and not fork[test] and not main[test]
        if only_side_waives and side[test] in removed_bugs(test, [fork, *main_states]):
            prediction.revived.add(test)
    return prediction


@pytest.mark.parametrize("seed", range(12))
def test_random_commits_against_a_model_and_real_merges(project_with_driver, seed):
    repo = project_with_driver
    chance = random.Random(seed)
    start = {"t.py::a": 1, "t.py::b": 1, "t.py::c": None, "t.py::d": None}
    (fork,) = commit_random_edits(repo, start, 1, chance)
    repo.git("switch", "-qc", "side")
    side = commit_random_edits(repo, fork, 4, chance)[-1]
    repo.git("switch", "-q", "main")
    main_states = commit_random_edits(repo, fork, 6, chance)
    expected = predict(fork, main_states, side)

    conflicting = expected.disputed | expected.revived
    code = 1 if conflicting else 0
    found = repo("waivers", "conflicts", "side", "--base", "main", "--format=json", code=code).json
    assert {collision["test"] for collision in found if collision["kind"] == "revived"} == expected.revived
    assert {collision["test"] for collision in found if collision["level"] == "conflict"} == conflicting

    repo.git("merge", "side", code=1 if expected.disputed else 0)
    waivers = WaivesFile(repo.read(WAIVES)).parsed.waivers
    merged = {waiver.test: int(waiver.reason) for waiver in waivers if waiver.test not in expected.disputed}
    assert merged == expected.merged


@pytest.fixture
def released(repo):
    """Each branch relinks a waiver that main has removed."""
    for number, name in enumerate(["release/1", "kim/release/1", "2", "3", "4"], 2):
        tip = repo.branch(name, f"t.py::a SKIP ({number})\n{B}")
        if remote := {"2": "origin", "3": "forks/kim", "4": "unconfigured"}.get(name):
            repo.git("update-ref", f"refs/remotes/{remote}/release/{name}", tip)
            repo.git("branch", "-D", name)
    repo.git("remote", "add", "origin", "nowhere")
    repo.git("remote", "add", "forks/kim", "nowhere")
    repo.commit(waives=B)
    return repo


def parties(repo, *args):
    return {branch for found in collisions(repo, *args) for branch in found.branches} - {"main"}


def test_a_glob_excludes_local_and_remote_branches_alike(released):
    everyone = parties(released)
    assert len(everyone) == 5
    assert parties(released, "--exclude", "release/*") == {"kim/release/1"}
    assert parties(released, "--exclude", "origin/*") == everyone - {"origin/release/2"}


def test_the_option_adds_to_the_setting_and_a_named_branch_counts(released):
    released.write("shardctl.yaml", "waivers: {exclude-branches: [release/*]}")
    assert parties(released) == {"kim/release/1"}
    assert collisions(released, "--exclude", "kim/*", code=0) == []
    assert parties(released, "release/1") == {"release/1", "kim/release/1"}


def test_an_excluded_branch_does_not_hide_another_with_its_tip(released):
    released.git("branch", "take-the-release", "release/1")
    assert "take-the-release" in parties(released, "--exclude", "release/*")
