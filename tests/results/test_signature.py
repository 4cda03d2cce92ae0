"""Which messages count as one cause."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shardctl.results.signature import signature

NAMES = st.text("abcdefghijklmnopqrstuvwxyz0123456789_", min_size=8, max_size=8)
TEMPORARY_PATHS = [
    "/tmp/pytest-of-{}/pytest-7/test_a0/data.csv",
    "/private/var/folders/zz/{}/T/x",
    "/home/runner/work/_temp/{}",
    "/scratch/tmp{}/model.bin",
    r"C:\Users\me\AppData\Local\Temp\{}",
]
PARTICULARS = {
    "address": st.integers(0, 2**64).map(hex),
    "number": st.integers().map(str) | st.floats(allow_nan=False, allow_infinity=False).map(repr),
    "grouped": st.integers(0).map("{:,}".format),
    "host": st.tuples(st.ip_addresses(v=4), st.integers(1, 65535)).map(lambda pair: "{}:{}".format(*pair)),
    "uuid": st.uuids().map(str),
    "digest": st.binary(min_size=6, max_size=32).map(bytes.hex),
    "path": st.builds(str.format, st.sampled_from(TEMPORARY_PATHS), NAMES),
}
WORDS = st.text("ghijklmnopqrstuvwxyz", min_size=1, max_size=8)
#: A message's shape: each word is followed by a particular of some kind, in some punctuation.
SHAPES = st.lists(
    st.tuples(WORDS, st.sampled_from(list(PARTICULARS)), st.sampled_from([" {} ", "='{}', ", "({})\n"])),
    min_size=1,
    max_size=6,
)


def filled(data, shape):
    return "".join(word + around.format(data.draw(PARTICULARS[kind])) for word, kind, around in shape)


@given(st.data(), SHAPES)
def test_particulars_never_count_and_words_and_types_always_do(data, shape):
    one, other = filled(data, shape), filled(data, shape)
    own = signature(f"OSError: {one}", "a.py:1")
    assert own == signature(f"OSError: {other}", "b.py:2")
    assert own == signature(f'failed on setup with "OSError: {other}"', "")
    assert own != signature(f"OSError: no {one}", "a.py:1")
    assert own != signature(f"KeyError: {one}", "a.py:1")


@given(st.text(st.characters(), max_size=300))
def test_any_message_gives_one_printable_line(message):
    text = signature(message, "a.py:1")
    assert len(text.encode().decode().splitlines()) == 1


@pytest.mark.parametrize(
    "message",
    [
        "assert 1 == 2",
        "AssertionError: assert 'a' == 'b'\n  - b\n  + a",
        "AssertionError: False is not true",
        "AssertionError",
        "KeyError: 3",
        "NotImplementedError",
        "Failed: DID NOT RAISE <class 'ValueError'>",
    ],
)
def test_a_message_that_names_no_cause_goes_by_its_place(message):
    assert signature(message, "a.py:1") != signature(message, "a.py:2")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("AssertionError: db is down\nassert None", "AssertionError: db is down\nassert []"),
        ("TimeoutError: gw0 waited 1.5s", "TimeoutError: gw11 waited 30s"),
        ("\x1b[31mOSError: full\x1b[0m", "OSError: full"),
        (
            "file a.py, line 1\n  def test_a(db):\nE       fixture 'db' not found",
            "file b.py, line 5\n  def test_b(db, x):\nE       fixture 'db' not found",
        ),
    ],
)
def test_one_cause_in_two_places(one, other):
    assert signature(one, "a.py:1") == signature(other, "b.py:5")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("api.Http404Error: no", "api.Http500Error: no"),
        ("FileNotFoundError: '/data/a.csv'", "FileNotFoundError: '/data/b.csv'"),
        ("RuntimeError: it failed:\nout of memory", "RuntimeError: it failed:\nsegmentation fault"),
        ("AssertionError: too slow\nassert 1 < 0", "AssertionError: too big\nassert 1 < 0"),
    ],
)
def test_two_causes_in_one_place(one, other):
    assert signature(one, "a.py:1") != signature(other, "a.py:1")


def test_an_error_that_an_assertion_only_quotes_is_its_cause():
    caught = """assert 1 == {}\n +  where 1 = <Result AttributeError("'Page' has no '{}'")>.exit_code"""
    assert signature(caught.format(0, "width"), "a.py:1") == signature(caught.format(2, "width"), "b.py:9")
    assert signature(caught.format(0, "width"), "a.py:1") != signature(caught.format(0, "depth"), "a.py:1")
