"""An update changes no byte of the two files that it need not."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import REPOSITORY

from shardctl.durations.layout import rewritten

#: Each file, and the same once `b` has changed to 3.0 and `bb` is added with 4.0.
LAYOUTS = {
    "two spaces": ('{\n  "a": 1,\n  "b": 2\n}\n', '{\n  "a": 1,\n  "b": 3.0,\n  "bb": 4.0\n}\n'),
    "tabs, CRLF, BOM, no last line end": (
        '\ufeff{\r\n\t"b": 2,\r\n\t"c": 1\r\n}',
        '\ufeff{\r\n\t"b": 3.0,\r\n\t"bb": 4.0,\r\n\t"c": 1\r\n}',
    ),
    "compact": ('{"b":2}', '{"b":3.0,"bb":4.0}'),
    "one line, unsorted": ('{"z": 1, "b": 2, "a": 1}\n', '{"z": 1, "b": 3.0, "bb": 4.0, "a": 1}\n'),
    "spellings": (
        '\n{ "\\u00e9\\/é" : 1.50E0, "b" : 2, "c" : 1e-5 }\n\n',
        '\n{ "\\u00e9\\/é" : 1.50E0, "b" : 3.0, "bb" : 4.0, "c" : 1e-5 }\n\n',
    ),
    "blank lines": (
        '{\n "a": 1,\n "b": 2,\n\n "c": 1,\n "d": 1\n}',
        '{\n "a": 1,\n "b": 3.0,\n "bb": 4.0,\n\n "c": 1,\n "d": 1\n}',
    ),
    "a key twice": ('{"b": 9, "b": 2}', '{"b": 9, "b": 3.0, "bb": 4.0}'),
    "a pair on each line": ('[\n  ["b", 2]\n]\n', '[\n  ["b", 3.0],\n  ["bb", 4.0]\n]\n'),
    "compact pairs": ('[["b",2]]', '[["b",3.0],["bb",4.0]]'),
    "indented pairs": (json.dumps([["b", 2]], indent=2), json.dumps([["b", 3.0], ["bb", 4.0]], indent=2)),
}


@pytest.mark.parametrize("before, after", LAYOUTS.values(), ids=LAYOUTS)
def test_only_what_changed_is_written(project, before, after):
    project.write(".test_durations", before.encode())
    project.write("shard.json", {"b": 3.0, "bb": 4.0})
    project("durations", "update", "shard.json")
    assert project.read(".test_durations") == after


def test_the_set_ups_file_keeps_its_layout_and_unchanged_files_are_not_written(project):
    def saved_by_user(data):
        return json.dumps(data, indent="\t", sort_keys=True).replace("\n", "\r\n")

    stored = REPOSITORY / "tests/stored/1"
    project.write(".test_durations", (stored / "durations.json").read_bytes())
    old = json.loads((stored / "durations.setups.json").read_text())
    project.write(".test_durations.setups.json", saved_by_user(old).encode())
    project.write("shard.json", {"test_m.py::test_b": 50})
    project("durations", "update", "shard.json")
    text = project.read(".test_durations.setups.json")
    assert list(json.loads(text)["held"]) == ["test_m.py::test_b"]
    assert text == saved_by_user(json.loads(text))

    files = sorted(project.root.glob(".test_durations*"))
    before = [(file.stat().st_ino, file.stat().st_mtime_ns) for file in files]
    project("durations", "update", "shard.json")
    assert [(file.stat().st_ino, file.stat().st_mtime_ns) for file in files] == before


durations = st.dictionaries(st.text('ab":, \\é{\ud800', max_size=3), st.floats(0, 100), min_size=1)


@given(durations, durations, st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_a_file_that_a_program_wrote_stays_as_that_program_would_write_it(old, new, indent, as_pairs):
    def content(times):
        if as_pairs:
            return [list(pair) for pair in sorted(times.items())]
        return dict(sorted(times.items()))

    assert rewritten(json.dumps(content(old), indent=indent), content(new)) == json.dumps(
        content(new), indent=indent
    )


@pytest.mark.parametrize("before", [None, "{}", "[ ]\n"])
def test_a_new_file_is_laid_out_as_by_store_durations(project, before):
    if before:
        project.write(".test_durations", before)
    project.write("shard.json", {"b": 3.0, "a": 4.0})
    project("durations", "update", "shard.json")
    assert project.read(".test_durations") == '{\n    "a": 4.0,\n    "b": 3.0\n}\n'
