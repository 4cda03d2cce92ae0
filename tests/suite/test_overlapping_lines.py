"""Several lines cover one test: in a list, or in a list and the waivers file."""

import pytest
from support import WAIVES, ran

A, B, X = "test_d.py::test_p[a]", "test_d.py::test_p[b]", "test_d.py::test_x"
TESTS = """
    import time, pytest
    @pytest.mark.parametrize("p", ["a", "b"])
    def test_p(p): pass
    def test_x(): time.sleep(0.5)
"""


@pytest.fixture
def staged(project):
    project.write("test_d.py", TESTS)
    project.write("shardctl.yaml", "stages: [{name: S, test-list: l.txt}]")
    return project


def outcomes(project, *source, more="", code=0):
    (line,) = project("command", *source, "--format", "shell").lines
    # pytest-timeout would print its stacks into the middle of a test's line.
    return ran(project.bash(line.replace(" pytest ", f" pytest -v -p no:timeout {more} "), code=code).out)


def test_the_first_line_gives_the_place_and_the_narrowest_each_marker(staged):
    lines = [X, "test_d.py XFAIL (1) TIMEOUT (9)", "test_d.py::test_p TIMEOUT (5)", f"{A} SKIP (9) ISOLATION"]
    staged.write("l.txt", "\n".join([*lines, f"{X} TIMEOUT (7)", f"full:S/{X} UNSTABLE (2) TIMEOUT (0.002)"]))
    staged("plan", "--stage", "S", "-o", "plan.json")
    for source in (["--stage", "S-1"], ["--plan", "plan.json", "--group", "1"]):
        tests = staged("select", *source, "--format", "json").json["tests"]
        assert [(one["id"], one["timeout"], one["isolation"], one["waiver"]["bug"]) for one in tests] == [
            (X, 0.002, False, "2"),
            (A, 5, True, "9"),
            (B, 5, False, "1"),
        ]
        assert list(outcomes(staged, *source).items()) == [(X, "XFAIL"), (A, "SKIPPED"), (B, "XPASS")]
    assert "SKIP (9)" in staged("which", "--bug", 9).out


@pytest.mark.parametrize(
    ("in_file", "lifted", "outcome"),
    [
        ("test_d.py XFAIL (1)", 2, "SKIPPED"),
        ("test_d.py SKIP (1)", 1, "SKIPPED"),
        ("test_d.py SKIP (1)", 9, "PASSED"),
        ("test_d.py::test_p XFAIL (1)", 9, "XPASS"),
    ],
)
def test_the_narrower_of_file_and_list_wins_and_the_file_on_a_tie(staged, in_file, lifted, outcome):
    staged.write(WAIVES, in_file)
    staged.write("l.txt", f"{A}\ntest_d.py::test_p SKIP (9)")
    staged("plan", "--stage", "S", "-o", "plan.json")
    for source in (["--stage", "S"], ["--plan", "plan.json"]):
        assert outcomes(staged, *source, more=f"--shardctl-run-bug={lifted}")[A] == outcome
    assert ("SKIP (9)" in staged("which", A).out) == (outcome != "XPASS")
