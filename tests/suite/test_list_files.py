"""Lists as people really write, paste and save them."""

import pytest


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t.py::a\nERROR u.py\n1 test collected, 1 error in 0.1s\n", "errors while collecting"),
        ("t.py: 2\n\n2 tests collected in 0.1s\n", "exactly one more -q"),
        ("t.py::a TIMEOUT (soon)\n", "<stdin>:1: expected one TIMEOUT"),
        ("t.py::a\nt.py::b TIMOUT (5)\n", "<stdin>:2: unexpected 'TIMOUT'"),
        ("# nothing\n", "no test at all"),
    ],
)
def test_bad_lists(project, text, cause):
    assert cause in project.refused("select", "--splits", 1, "--group", 1, "--test-list", "-", stdin=text)


def test_printed_output_with_warnings_and_noise(project):
    text = (
        "note: x::y\nt.py::a[# SKIP]\nt.py::b\n\n=== warnings summary ===\nt.py::b\n\n"
        "2/5 tests collected (3 deselected) in 1s\n"
    )
    done = project("select", "--splits", 1, "--group", 1, "--test-list", "-", stdin=text)
    assert done.lines == ["t.py::a[# SKIP]", "t.py::b"]


def test_printed_output_that_was_copied_or_marked_up(project):
    project.tests("t.py", "test_a", "test_b", "test_c")
    lines = [
        " t.py::test_a  ",
        "# t.py::test_b",
        "t.py::test_c TIMEOUT (5)",
        "",
        "3 tests collected in 0.01s",
    ]
    select = ("select", "--splits", 1, "--group", 1, "--test-list", "-")
    assert project(*select, stdin="\n".join(lines)).lines == ["t.py::test_a", "t.py::test_c"]
    assert "time stamps" in project.refused(*select, stdin="".join(f"08:00 {line}\n" for line in lines))
    assert "no whole files" in project.refused(*select, stdin="\n".join([lines[0], "u.py", *lines[1:]]))


def test_absolute_paths_and_invisible_characters(project):
    project.tests("t.py", "test_a")
    select = ("select", "--splits", 1, "--group", 1, "--test-list", "-")
    assert project(*select, stdin=f"{project.root}/t.py::test_a").lines == ["t.py::test_a"]
    assert "U+200B" in project.refused(*select, stdin="t.py::test_a\u200b")
