from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import WAIVES

from shardctl.config.project import Project
from shardctl.waivers.branches.merge import merge
from shardctl.waivers.file import WaivesFile

TESTS = [f"t.py::{name}" for name in "abcd"] + ["full:X/t.py::e", "u.py::a[1 #]"]
states = st.dictionaries(st.sampled_from(TESTS), st.sampled_from(["SKIP (1)", "SKIP (2)", "XFAIL (1)"]))
edits = st.dictionaries(st.sampled_from(TESTS), st.sampled_from([None, "SKIP (1)", "SKIP (2)"]), max_size=3)


def merged(base, ours, theirs):
    return merge(Project(Path("/")), *map(WaivesFile, (base, ours, theirs)))


@given(states, edits, edits, st.randoms(use_true_random=False))
def test_no_false_conflict_no_missed_one_and_nothing_lost(base, our_edits, their_edits, chance):
    def text(state):
        lines = [
            f"{test} {terms.replace('(', chance.choice(['(', '(#']))}"
            for test, terms in state.items()
            if terms
        ]
        chance.shuffle(lines)
        return "".join(line + chance.choice(["\n", "\r\n", "\n\n"]) for line in lines)

    ours, theirs = base | our_edits, base | their_edits
    result = merged(text(base), text(ours), text(theirs))
    expected, clashes = {}, set()
    for test in TESTS:
        changed = {side.get(test) for side in (ours, theirs)} - {base.get(test)}
        if len(changed) == 2:
            clashes.add(test)
        elif terms := (changed.pop() if changed else base.get(test)):
            expected[test] = terms
    assert {conflict.partition(": ours")[0] for conflict in result.conflicts} == clashes
    assert result.text.count("<<<<<<<") == len(clashes)
    found = [(w.subject, f"{w.marker} ({w.reason.lstrip('#')})") for w in WaivesFile(result.text).parsed[0]]
    sides = [(test, side[test]) for test in clashes for side in (ours, theirs) if side.get(test)]
    assert sorted(found) == sorted([*expected.items(), *sides])


def test_comments_of_both_sides_survive():
    base = "# heading\n\n# old\nb.py SKIP (1)\nd.py SKIP (1)\n"
    ours = "# heading\n\n# old\nb.py SKIP (1) # ours\n# about c\nc.py SKIP (1)\nd.py SKIP (1)\n"
    theirs = "# heading\n# more\n\n# about a\na.py SKIP (1)\nb.py SKIP (2)\nd.py SKIP (1) # theirs\n# end\n"
    assert merged(base, ours, theirs) == (
        "# heading\n\n# more\n# about a\na.py SKIP (1)\nb.py SKIP (2) # ours\n# about c\nc.py SKIP "
        "(1)\nd.py SKIP (1) # theirs\n# end\n",
        [],
    )


def test_an_unwaive_hidden_by_a_wider_waiver_is_a_conflict():
    narrow, wide = "t.py::a SKIP (1)\n", "t.py SKIP (2)\n"
    for sides in (("", wide + narrow), (wide + narrow, "")):
        result = merged(narrow, *sides)
        assert (
            "one side unwaives it" in result.conflicts[0] and wide in result.text and "=======" in result.text
        )
    assert merged(narrow, wide, wide) == (wide, [])


def test_conflicts_with_several_platforms_come_in_a_fixed_order():
    narrow = "t.py::a SKIP (1)\n"
    wider = [f"full:{platform}/t.py" for platform in "ABCDEF"]
    theirs = narrow + "".join(f"{test} SKIP (2)\n" for test in wider)
    assert merged(base=narrow, ours="", theirs=theirs).conflicts == [
        f"t.py::a: one side unwaives it, the other waives {test}" for test in wider
    ]


def test_an_unreadable_line_is_carried_over():
    assert "t.py::b SKPI" in merged("", "t.py::a SKIP (1)\n", "t.py::b SKPI\n").text


@pytest.fixture
def repo(project):
    project("init")
    (project / ".git/hooks/pre-commit").unlink()
    project.commit(waives="t.py::b SKIP (1)\nt.py::d SKIP (1)\n")
    return project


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


def test_overlay_and_diff(repo):
    repo.branch("old", "t.py::a SKIP (2)\nt.py::b SKIP (1)\nt.py::d SKIP (1)\n")
    repo.commit(waives="t.py::c SKIP (3)\nt.py::d SKIP (1)\n")
    assert repo("waivers", "diff", "old", "main").lines == [
        "port to main: t.py::a SKIP (2), added on old",
        "port to old: t.py::b SKIP (1), removed on main",
        "port to old: t.py::c SKIP (3), added on main",
    ]
    repo.git("switch", "-q", "old")
    assert repo("waivers", "overlay", "main").out == "t.py::a SKIP (2)\nt.py::c SKIP (3)\nt.py::d SKIP (1)\n"
    assert repo.git("status", "--porcelain").out == ""
    repo.write(WAIVES, "t.py::b SKIP (9)\n")
    assert repo("waivers", "overlay", "main", code=1).out == ""


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("t.py SKIP (1)\nt.py::a SKIP (1)\n", "t.py SKIP (1)\n", "t.py::a SKIP (1)\n"),
        ("t.py::a SKIP (1)\n", "t.py::a[1] SKIP (1)\n", "t.py::a[2] SKIP (1)\n"),
        ("t.py::a SKIP (1)\n", "moved.py::a SKIP (1)\n", ""),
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
    repo.branch("other", "t.py::b SKIP (1)\nt.py::d SKIP (1)\nt.py::z SKIP (2)\n")
    repo.commit(waives="t.py::a SKIP (3)\nt.py::b SKIP (1)\nt.py::d SKIP (1)\n")
    (tmp_path / "shardctl.py").write_text("raise ImportError")
    (repo / ".git/hooks/pre-commit").unlink(missing_ok=True)
    assert "ImportError" in repo.git("merge", "other", env={"PYTHONPATH": str(tmp_path)}).err
    assert [line[6] for line in repo.read(WAIVES).splitlines()] == list("abdz")
