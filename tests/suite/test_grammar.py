"""One line of waives.txt or of a test list."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shardctl.suite.grammar import BadLine, Entry, Marker, format_entry, parse_in_steps, parse_line

pieces = st.sampled_from(
    [*"[]()#\"' ,\t\\/:x\n\x0c\u2028\xe9", " SKIP", " skip (", " TIMEOUT (1)", "::", "full:", "t.py"]
)
texts = st.lists(pieces, max_size=8).map("".join)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "t.py::a[x:1,2+3] SKIP(https://b/1)",
            Entry("t.py::a[x:1,2+3]", marker=Marker.SKIP, reason="https://b/1"),
        ),
        (
            "full:H20-3e/dir/sub SKIP (SKIP for (now))",
            Entry("dir/sub", platform="H20-3e", marker=Marker.SKIP, reason="SKIP for (now)"),
        ),
        (
            'u/t.py -m "not (a or SKIP)"  XFAIL (1)',
            Entry('u/t.py -m "not (a or SKIP)"', marker=Marker.XFAIL, reason="1"),
        ),
        ("u/a u/b u/c.py SKIP", Entry("u/a u/b u/c.py", marker=Marker.SKIP)),
        ("u/a.py::t[x] -m slow TIMEOUT (5) # [1]", Entry("u/a.py::t[x] -m slow", timeout=5, comment="[1]")),
        ("u/a -k skip", Entry("u/a -k skip")),
        ("t.py::a SKIP # (https://c/p)", Entry("t.py::a", marker=Marker.SKIP, comment="(https://c/p)")),
        ("t.py::a TIMEOUT (90) SKIP (7)", Entry("t.py::a", marker=Marker.SKIP, reason="7", timeout=90)),
        ("\tt.py::a\tISOLATION, TIMEOUT(1.5) ", Entry("t.py::a", timeout=1.5, isolation=True)),
        ("\ufeffFULL:X/t.py::a skip (7)", Entry("t.py::a", platform="X", marker=Marker.SKIP, reason="7")),
        (
            "t.py::a[b # c SKIP (d)] UNSTABLE # see [1]",
            Entry("t.py::a[b # c SKIP (d)]", marker=Marker.UNSTABLE, comment="see [1]"),
        ),
        ("t.py::a[[] SKIP (#12)", Entry("t.py::a[[]", marker=Marker.SKIP, reason="#12")),
        ("full:CPU/t.py::a[CPU/x]#c", Entry("t.py::a[CPU/x]", platform="CPU", comment="c")),
    ],
)
def test_forms(line, expected):
    assert parse_line(line) == expected._replace(raw=line)


@pytest.mark.parametrize(
    "line",
    [
        "t.py::a SKIP (open",
        "t.py::a SKIP https://b/1",
        "t.py::a[x] SKIPP (1)",
        "t.py::a (https://b/1)",
        "t.py::a skip",
        "t.py::a SKIP (1) XFAIL (2)",
        "t.py::a[x SKIP (1)",
        "SKIP (1)",
        "full:t.py::a SKIP",
        "=======",
        "t.py::a" + " SKIP (" * 5000,
    ],
    ids=lambda line: line[:30],
)
def test_bad_lines(line):
    with pytest.raises(BadLine):
        parse_line(line)


@given(
    texts.filter(bool) | texts.map("t.py::a[{}]".format),
    st.none() | st.just("H100"),
    st.sampled_from([(None, ""), ("SKIP", ""), ("XFAIL", "https://b/1")]),
    st.sampled_from(["", "until=2030-01-01", "see [1] SKIP (x)]"]),
)
def test_any_id_survives_a_round_trip(test, platform, terms, comment):
    entry = Entry(test, platform, *terms, comment=comment)
    line = format_entry(entry)
    assert parse_line(line) == entry._replace(raw=line)
    assert len(line.splitlines()) == 1


@given(texts | st.text(max_size=30))
def test_any_line_is_read_or_refused_and_spaces_around_it_do_not_matter(line):
    with contextlib.suppress(BadLine):
        entry = parse_line(line)
        assert entry is None or (entry.test and parse_line(f"{line}  ")[:7] == entry[:7])


def _entry_or_refusal(parse, line):
    try:
        return parse(line)
    except BadLine as error:
        return str(error)


@given(
    st.tuples(
        st.sampled_from(["", "full:H100/", "Full:H100/", "full:/"]),
        st.sampled_from(
            [
                "a.py::t",
                "d/a.py::C::t",
                "a.py::t[x-1]",
                "a.py::t[#]",
                "a.py::t[a b]",
                "a.py::t\tx",
                "a[0].py::t",
            ]
        ),
        st.sampled_from(
            ["", " SKIP (1)", " XFAIL (https://b/1#c)", " UNSTABLE ()", " TIMEOUT (90)", " TIMEOUT (0)"]
        ),
        st.sampled_from(["", " ISOLATION"]),
        st.sampled_from(["", " #", "  # why ", " # <Function t[x]>", " # SKIP (2) ]"]),
    ).map("".join)
)
def test_the_pattern_for_usual_lines_agrees_with_the_whole_grammar(line):
    assert _entry_or_refusal(parse_line, line) == _entry_or_refusal(parse_in_steps, line)
