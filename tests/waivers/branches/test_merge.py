"""The three-way merge, on texts alone."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from shardctl.config.project import Project
from shardctl.waivers.branches.merge import merge
from shardctl.waivers.file import WaivesFile

TESTS = ["t.py::a", "t.py::b", "t.py::c", "t.py::d", "full:X/t.py::e", "u.py::a[1 #]"]
#: Both give the terms of some tests. In an edit, None removes the waiver.
states = st.dictionaries(st.sampled_from(TESTS), st.sampled_from(["SKIP (1)", "SKIP (2)", "XFAIL (1)"]))
edits = st.dictionaries(st.sampled_from(TESTS), st.sampled_from([None, "SKIP (1)", "SKIP (2)"]), max_size=3)


def merged(base, ours, theirs):
    return merge(Project(Path("/")), WaivesFile(base), WaivesFile(ours), WaivesFile(theirs))


def untidy_text(state, chance):
    """A file with these waivers, in any order, with any spelling of their bugs and any line ends."""
    lines = []
    for test, terms in state.items():
        if terms:
            respelled = terms.replace("(", chance.choice(["(", "(#"]))
            lines.append(f"{test} {respelled}")
    chance.shuffle(lines)
    return "".join(line + chance.choice(["\n", "\r\n", "\n\n"]) for line in lines)


def waivers_in(text):
    """Each waiver's test and terms, including those between conflict markers."""
    waivers = WaivesFile(text).parsed.waivers
    return [(waiver.subject, f"{waiver.marker} ({waiver.reason.lstrip('#')})") for waiver in waivers]


@given(states, edits, edits, st.randoms(use_true_random=False))
def test_no_false_conflict_no_missed_one_and_nothing_lost(base, our_edits, their_edits, chance):
    ours = base | our_edits
    theirs = base | their_edits
    disputed = set()
    expected = []
    for test in TESTS:
        new_terms = {ours.get(test), theirs.get(test)} - {base.get(test)}
        if len(new_terms) == 2:
            disputed.add(test)
        kept_terms = new_terms or {base.get(test)}
        expected += [(test, terms) for terms in kept_terms if terms]

    result = merged(untidy_text(base, chance), untidy_text(ours, chance), untidy_text(theirs, chance))

    assert {conflict.partition(": ours")[0] for conflict in result.conflicts} == disputed
    assert result.text.count("<<<<<<<") == len(disputed)
    assert sorted(waivers_in(result.text)) == sorted(expected)


def test_comments_of_both_sides_survive():
    base = """\
# heading

# old
b.py SKIP (1)
d.py SKIP (1)
"""
    ours = """\
# heading

# old
b.py SKIP (1) # ours
# about c
c.py SKIP (1)
d.py SKIP (1)
"""
    theirs = """\
# heading
# more

# about a
a.py SKIP (1)
b.py SKIP (2)
d.py SKIP (1) # theirs
# end
"""
    expected = """\
# heading

# more
# about a
a.py SKIP (1)
b.py SKIP (2) # ours
# about c
c.py SKIP (1)
d.py SKIP (1) # theirs
# end
"""
    result = merged(base, ours, theirs)
    assert result.text == expected
    assert result.conflicts == []


def test_an_unwaive_hidden_by_a_wider_waiver_is_a_conflict():
    narrow = "t.py::a SKIP (1)\n"
    wide = "t.py SKIP (2)\n"
    we_unwaive = merged(base=narrow, ours="", theirs=wide + narrow)
    they_unwaive = merged(base=narrow, ours=wide + narrow, theirs="")
    for result in (we_unwaive, they_unwaive):
        assert "one side unwaives it" in result.conflicts[0]
        assert wide in result.text
        assert "=======" in result.text

    both_widen = merged(base=narrow, ours=wide, theirs=wide)
    assert both_widen.text == wide
    assert both_widen.conflicts == []


def test_conflicts_with_several_platforms_come_in_a_fixed_order():
    narrow = "t.py::a SKIP (1)\n"
    wider = [f"full:{platform}/t.py" for platform in "ABCDEF"]
    theirs = narrow + "".join(f"{test} SKIP (2)\n" for test in wider)
    assert merged(base=narrow, ours="", theirs=theirs).conflicts == [
        f"t.py::a: one side unwaives it, the other waives {test}" for test in wider
    ]


def test_an_unreadable_line_is_carried_over():
    assert "t.py::b SKPI" in merged(base="", ours="t.py::a SKIP (1)\n", theirs="t.py::b SKPI\n").text
