"""Reads a `/bot` comment as people type it.

A comment is Markdown, often written on a phone, so this is no shell's grammar: quotes may be curly, `--` may
have become a dash, and other text may stand around the command. Reading takes three steps: find the `/bot`
line, cut it into words, and give each option the words up to the next option.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from shardctl.errors import ShardctlError, nearest
from shardctl.files import BOM
from shardctl.stages.bot_options import OPTIONS, BotCommand, BotOption, BotOptions, Takes, field_of

MAX_COMMENT = 65_536  # GitHub's own limit
#: How much of a comment is repeated in messages.
_MAX_QUOTED_CHARACTERS = 200
_MAX_QUOTED_LINES = 3

_LONG_DASH = "[\u2013\u2014]"
_DOUBLE_QUOTE = '["\u201c\u201d\u201e]'
_SINGLE_QUOTE = "['\u2018\u2019]"

_HTML_COMMENT = re.compile(r"^[ \t]*<!--.*?(?:-->|\Z)", re.MULTILINE | re.DOTALL)
_BOT_LINE = re.compile(r"/bot(?!\S)", re.IGNORECASE)
_OPTION_LINE = re.compile(rf"(?:--|{_LONG_DASH})[a-z]")
_LINE_OF_NAMES = re.compile(r"[\w.*-]+(?:, *[\w.*-]+)*,?")
# A quote closes only before a space, so an id or a sentence may hold more of them.
_WORD = re.compile(
    rf"""
      (?<!\S) (?P<option> (?:-|{_LONG_DASH}) [\w-]* ) =?
    | {_DOUBLE_QUOTE} (?P<double_quoted> .*? ) {_DOUBLE_QUOTE} ,? (?!\S)
    | {_SINGLE_QUOTE} (?P<single_quoted> .*? ) {_SINGLE_QUOTE} ,? (?!\S)
    | (?P<unclosed> {_DOUBLE_QUOTE} | {_SINGLE_QUOTE} )
    | (?P<bare> \S+ )
    """,
    re.VERBOSE,
)


class Comment(NamedTuple):
    command: BotCommand
    options: BotOptions = BotOptions()
    #: The fields of `options` that the comment gives, in its order.
    given: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def given_options(self) -> dict[str, object]:
        return {field: getattr(self.options, field) for field in self.given}


class _Word(NamedTuple):
    text: str
    is_option: bool


class _Phrase(NamedTuple):
    """A command or an option as it was typed, with the words up to the next option."""

    head: str
    values: list[str]


def parse_comment(text: str) -> Comment:
    if len(text) > MAX_COMMENT:
        raise ShardctlError(f"the comment is longer than {MAX_COMMENT:,} characters.")
    line, later_lines = _find_bot_line(text)
    _bot, *words = _words(line)
    if _asks_for_help(words):
        return Comment(BotCommand.HELP)

    first, *option_phrases = _phrases(words)
    command = _command(first.head.lower())
    _refuse_values(command, first.values)
    given = _read_options(command, option_phrases)
    options = BotOptions(**given)
    if command is BotCommand.SKIP and not options.comment:
        raise ShardctlError('/bot skip needs a reason: --comment "why".')
    return Comment(command, options, list(given), _notes_on_ignored(later_lines))


def _find_bot_line(text: str) -> tuple[str, list[str]]:
    """The first line that starts with /bot, and the lines after it."""
    visible = _HTML_COMMENT.sub("", text.replace(BOM, ""))
    lines = [line.strip().strip("`") for line in visible.splitlines()]
    for index, line in enumerate(lines):
        if _BOT_LINE.match(line):
            return _continued(line, lines[index + 1 :])
    raise ShardctlError("the comment has no line that starts with /bot.")


def _continued(line: str, later_lines: list[str]) -> tuple[str, list[str]]:
    """A list of names that ends in a comma goes on in the next line."""
    taken = [line]
    for following in later_lines:
        if not (taken[-1].endswith(",") and _LINE_OF_NAMES.fullmatch(following)):
            break
        taken.append(following)
    return " ".join(taken), later_lines[len(taken) - 1 :]


def _words(line: str) -> list[_Word]:
    words = []
    for match in _WORD.finditer(line):
        if match["unclosed"]:
            rest = line[match.start() :]
            raise ShardctlError(f"a quote is not closed in: {rest[:_MAX_QUOTED_CHARACTERS]}")
        if match["option"]:
            words.append(_Word(re.sub(_LONG_DASH, "--", match["option"]), is_option=True))
        else:
            text = match["bare"] or match["double_quoted"] or match["single_quoted"] or ""
            words.append(_Word(text, is_option=False))
    return words


def _asks_for_help(words: Sequence[_Word]) -> bool:
    return any(word.is_option and word.text in ("--help", "-h") for word in words)


def _phrases(words: Sequence[_Word]) -> list[_Phrase]:
    """The first is the command's."""
    if not words:
        return [_Phrase(BotCommand.HELP, [])]
    phrases = [_Phrase(words[0].text, [])]
    for word in words[1:]:
        if word.is_option:
            phrases.append(_Phrase(word.text, []))
        else:
            phrases[-1].values.append(word.text)
    return phrases


def _command(word: str) -> BotCommand:
    try:
        return BotCommand(word)
    except ValueError:
        hint = nearest(word, BotCommand) or " Try /bot help."
        raise ShardctlError(f"unknown command '{word}'.{hint}") from None


def _read_options(command: BotCommand, phrases: Sequence[_Phrase]) -> dict[str, Any]:
    """The values that are given, by their field in `BotOptions`."""
    known = OPTIONS[command]
    given: dict[str, Any] = {}
    for phrase in phrases:
        name = phrase.head.lower()
        if name not in known:
            hint = nearest(phrase.head, known)
            raise ShardctlError(f"unknown option '{phrase.head}' of /bot {command}.{hint}")
        value = _value(known[name], phrase)
        if isinstance(value, list):
            given.setdefault(field_of(name), []).extend(value)
        else:
            given[field_of(name)] = value
    return given


def _value(option: BotOption, phrase: _Phrase) -> bool | str | list[str]:
    if option.takes is Takes.NOTHING:
        _refuse_values(phrase.head, phrase.values)
        return True
    if option.takes is Takes.OPTIONAL_ID:
        if not phrase.values:
            return True
        _refuse_values(phrase.head, phrase.values[1:])
        return phrase.values[0]

    values = phrase.values
    if option.takes is Takes.NAMES:
        values = [name.strip() for name in ",".join(values).split(",")]
    if not "".join(values).strip():
        raise ShardctlError(f"{phrase.head} needs a value, as in {option.usage(phrase.head)}.")
    if option.takes is Takes.SENTENCE:
        return " ".join(values)
    return [value for value in values if value]


def _refuse_values(after: str, values: Sequence[str]) -> None:
    if values:
        raise ShardctlError(f"unexpected '{values[-1]}' after {after}. Put remarks on a line of their own.")


def _notes_on_ignored(later_lines: Sequence[str]) -> list[str]:
    """For the lines whose writer seems to expect them to count."""
    ignored = [line for line in later_lines if _BOT_LINE.match(line) or _OPTION_LINE.match(line)]
    return [
        f"only the first /bot line counts, so this was ignored: {line[:_MAX_QUOTED_CHARACTERS]}"
        for line in ignored[:_MAX_QUOTED_LINES]
    ]
