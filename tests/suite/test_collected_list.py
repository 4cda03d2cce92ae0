"""The list that `shardctl collect` writes gives its tests back, whatever their ids hold."""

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
    assert read.entries == parse_entries(enumerate(lines, 1), "all.txt")
