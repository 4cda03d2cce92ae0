"""How a /bot comment is read."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shardctl.errors import ShardctlError
from shardctl.stages.bot_options import OPTIONS, BotCommand, BotOptions, field_of
from shardctl.stages.comment import parse_comment


@pytest.mark.parametrize(
    ("comment", "command"),
    [
        ("/bot kill", "kill"),
        ("/bot reuse-pipeline", "reuse-pipeline"),
        ("/bot ", "help"),
        ("/bot -h", "help"),
    ],
)
def test_commands(staged, comment, command):
    assert staged("bot", comment).json["command"] == command


def test_a_quoted_sentence_may_hold_other_quotes(staged):
    reason = "don\u2019t ping @all `now`"
    assert staged("bot", f'/bot skip --comment "{reason}"').json["options"] == {"comment": reason}


def test_what_stands_on_other_lines():
    lines = [
        "<!--",
        "/bot kill",
        "-->",
        "/bot run --stage-list A,",
        "B-1, C",
        "\u2014debug",
        "/bot kill",
        "thanks",
    ]
    comment = parse_comment("\n".join(lines))
    assert comment.command is BotCommand.RUN
    assert comment.given_options == {"stage_list": ["A", "B-1", "C"]}
    ignored = [note.rpartition(": ")[2] for note in comment.notes]
    assert ignored == ["\u2014debug", "/bot kill"]


@pytest.mark.parametrize(
    ("comment", "cause"),
    [
        ('/bot run --stage-list ""', "needs a value"),
        ('/bot run --stage-list "A30-Cpp', "not closed"),
        ("/bot run --stage-lst A", "Nearest: --stage-list"),
        ("/bot run please", "unexpected 'please'"),
        ("/bot rnu", "Nearest: run"),
        ("/bot skip", "needs a reason"),
        ("> /bot run", "no line that starts with /bot"),
    ],
)
def test_refusals(staged, comment, cause):
    assert cause in staged.refused("bot", comment)


def test_every_option_has_its_field():
    fields = {field_of(name) for options in OPTIONS.values() for name in options}
    assert fields == set(BotOptions._fields)


KNOWN_WORDS = [*map(str, BotCommand), *OPTIONS[BotCommand.RUN]]
PUNCTUATION = list("\"'\u201c =,*\n\\")
PIECES = st.sampled_from([*KNOWN_WORDS, *PUNCTUATION, "x"]) | st.text(max_size=3)


@given(st.lists(PIECES))
def test_any_comment_is_read_or_refused(pieces):
    with contextlib.suppress(ShardctlError):
        assert parse_comment("/bot run " + "".join(pieces)).command in OPTIONS
