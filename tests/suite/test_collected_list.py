"""The list that `shardctl collect` writes gives its tests back, whatever their ids hold."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shardctl.suite import collected_list, tests
from shardctl.suite.testlist import parse_entries

PIECES = [*'[]#<>:"\\ \t-x\xe9', " # ", " SKIP (1)", "full:"]
PARAMETERS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)


@given(st.sampled_from(["a.py", "full/a-b.py", "\xe9 a.py"]), st.lists(PARAMETERS, min_size=1, max_size=5))
def test_tests_come_back_and_each_line_reads_as_the_grammar_reads_it(file, parameters):
    names = ["test_a", *(f"test_a[{text}]" for text in parameters)]
    written = [tests.Test(f"{file}::{name}", f"{file}::{name}", f"<Function {name}>") for name in names]
    lines = collected_list.dump_collected(tests.Suite(written, files={file: True}, addopts=[]), []).split(
        "\n"
    )

    read = collected_list.parse("all.txt", lines, path=None)

    assert [test._replace(entry=None) for test in read.collected.tests] == written
    by_the_grammar = parse_entries(enumerate(lines, 1), "all.txt")
    assert list(read.entries) == by_the_grammar
    assert [entry.test for entry in by_the_grammar] == [test.id for test in written]


@pytest.mark.parametrize("more", [[], ["--splitting-algorithm=setup_aware"], ["--", "-p", "no:doctest"]])
def test_each_selected_test_has_its_own_line(project, more):
    project.tests("test_a.py", "test_a", "test_b", "test_c")
    project("collect", "-o", "all.txt")
    second_of_three = ("--splits", 3, "--group", 2, "--test-list", "all.txt")
    lines = project("select", *second_of_three, "--format", "lines", *more).lines
    assert lines == ["test_a.py::test_b # <Function test_b>"]


def test_a_test_that_pytest_no_longer_finds_is_named_with_its_line(project, monkeypatch):
    project.tests("test_a.py", "test_a", "test_b")
    project("collect", "-o", "all.txt")
    project.tests("test_a.py", "test_a")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k test")  # a filter, so that pytest is asked
    refusal = project.refused("select", "--splits", 1, "--group", 1, "--test-list", "all.txt")
    assert "all.txt:3: test_a.py::test_b matches no test" in refusal
