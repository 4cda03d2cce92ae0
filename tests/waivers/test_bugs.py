"""Which spellings name the same bug. `unwaive` shows it, since it refuses another bug's waiver."""

import pytest
from support import WAIVES

TRACKER_WITH_ALIAS = {
    "waivers": {"bug-url": "https://bugs.example.com/{id}", "bug-aliases": ["https://old.example.com/t/{id}"]}
}


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("https://bugs.example.com/7", "#7"),
        ("7", "http://www.bugs.example.com/bug/7/"),
        ("flaky, see https://bugs.example.com/show_bug.cgi?id=7.", "7"),
        ("https://nvbugs/7", "https://pro.example.com/bug/7"),
        ("https://old.example.com/t/7", "7"),
        ("https://github.com/o/r/pull/7/files#top", "https://github.com/o/r/issues/7"),
    ],
)
def test_spellings_of_one_bug(suite, written, typed):
    suite.write("shardctl.yaml", TRACKER_WITH_ALIAS)
    suite.write(WAIVES, f"t.py::test_a SKIP ({written})\n")
    suite("unwaive", typed, "t.py::test_a", code=0)


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        (
            "https://t.example.com/2/board?selectedIssue=A-1",
            "https://t.example.com/2/board?selectedIssue=A-2",
        ),
        ("https://bugs.example.com/77", "7"),
        ("https://github.com/o/r/issues/7", "7"),
        ("https://github.com/o/r/issues/7", "https://github.com/o/other/issues/7"),
    ],
)
def test_bugs_that_only_look_alike(suite, written, typed):
    suite.write("shardctl.yaml", TRACKER_WITH_ALIAS)
    suite.write(WAIVES, f"t.py::test_a SKIP ({written})\n")
    suite.refused("unwaive", typed, "t.py::test_a")


def test_a_bare_number_must_not_mean_two_bugs(suite):
    suite.write(
        WAIVES, "t.py::test_a SKIP (https://a.example.com/7)\nt.py::test_b SKIP (https://b.example.com/7)\n"
    )
    assert "Give the link" in suite.refused("unwaive", 7)


@pytest.mark.parametrize("typed", ["12", "https://jira.example.com/browse/PROJ-12"])
def test_a_bug_url_that_adds_a_prefix_to_the_number(suite, typed):
    suite.write("shardctl.yaml", {"waivers": {"bug-url": "https://jira.example.com/browse/PROJ-{id}"}})
    suite.write(WAIVES, "t.py::test_a SKIP (12)\n")
    added = suite("waive", typed, "t.py::test_b")
    assert added.lines == ["+ t.py::test_b SKIP (https://jira.example.com/browse/PROJ-12)"]
    suite("unwaive", typed, "--all")
    assert suite.read(WAIVES) == ""
