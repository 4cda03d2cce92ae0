"""A failure's signature: what is left of its message without all that differs from one test to the next.

Two failures with one signature are taken to have one cause. Addresses, temporary paths and numbers do not
count, and the type of the exception always does.

Some messages do not say what went wrong, only that something did: `assert 1 == 2`, or a bare `KeyError: 3`.
Unrelated tests share those by chance, so their signature also holds the place that raised them.
"""

import re
from functools import lru_cache

from shardctl.text import printable

#: A message is compared by its start. Further down come logs and dumps, which no two tests share.
_COMPARED_LINES = 5
_COMPARED_LENGTH = 500
_READ_LENGTH = 4000

#: What JUnit XML puts around a fixture's error.
_IN_FIXTURE = re.compile(r'failed on \w+ with "(.*)"', re.DOTALL)
#: Where pytest has no short message, as for an unknown fixture, it marks the lines that say what is wrong.
_MARKED_LINE = re.compile(r"^E {3,}(.*)", re.MULTILINE)
_EXCEPTION = re.compile(r"((?:\w+\.)*_?[A-Z]\w*|[\w.]+(?=:))(?::\s*|$)")
_ASSERTION = "AssertionError"
#: An error that a helper caught, as pytest's explanation shows it: `where 1 = <Result KeyError('x')>.code`.
_QUOTED_ERROR = re.compile(r"""where .*?\b(?P<type>\w+Error)\((?P<quote>["'])(?P<words>.+?)(?P=quote)\)""")
_NOT_RAISED = re.compile(r"DID NOT (?:RAISE|WARN)")

_WORD = re.compile(r"""[^\s'"`,;=()<>\[\]{}]+""")
_TEMPORARY = re.compile(
    r"""
      [/\\] (?: _?te?mp | \.tmp | var/folders | dev/shm | pytest-of-[^/\\]* ) [/\\]
    | (?: ^ | [/\\] ) tmp[a-z0-9_]{8} \b  # as Python's tempfile names them
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBER = re.compile(
    r"""
      \b 0x[0-9a-f]+
    | \b [0-9a-f]{8} (?: -[0-9a-f]{4} ){3} -[0-9a-f]{12} \b  # a UUID
    | \b (?= [0-9]*[a-f] ) [0-9a-f]{7,} \b  # a digest, or a container's name
    | -? \d+ (?: [.,_:]\d+ )* (?: e[-+]?\d+ )?
    """,
    re.VERBOSE | re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def signature(message: str, where: str) -> str:
    """`where` is the file and line that raised the error. The result is one line that people can read."""
    exception, lines = _parts(message)
    is_bare_assertion = False
    if exception == _ASSERTION:
        if quoted := _QUOTED_ERROR.search("\n".join(lines)):
            return _without_particulars(f"{quoted['type']}: {quoted['words']}")[:_COMPARED_LENGTH]
        lines, is_bare_assertion = _without_explanation(lines)
    words = _without_particulars(" ".join(lines[:_COMPARED_LINES]))[:_COMPARED_LENGTH]
    text = ": ".join(filter(None, [exception, words]))
    if where and (is_bare_assertion or _says_nothing(words)):
        return f"{text} at {where}"
    return text


def gist(message: str) -> str:
    """The one line of a message that says the most."""
    return _telling_part(message).partition("\n")[0]


def _telling_part(message: str) -> str:
    text = printable(message[:_READ_LENGTH]).strip()
    if wrapped := _IN_FIXTURE.fullmatch(text):
        text = wrapped[1]
    if not _EXCEPTION.match(text) and (marked := _MARKED_LINE.findall(text)):
        return "\n".join(marked)
    return text


def _parts(message: str) -> tuple[str, list[str]]:
    """The exception's type, if the message names one, and the lines after it that are not blank."""
    text = _telling_part(message)
    exception = ""
    if text.startswith("assert "):  # pytest leaves the type out of some assertions
        exception = _ASSERTION
    elif named := _EXCEPTION.match(text):
        exception = named[1]
        text = text[named.end() :]
    return exception, [line for line in text.splitlines() if line.strip()]


def _without_explanation(lines: list[str]) -> tuple[list[str], bool]:
    """An assertion's own message, which pytest puts above its `assert`. Else its first line, and True."""
    for number, line in enumerate(lines[1:], 1):
        if line.startswith("assert "):
            return lines[:number], False
    return lines[:1], True


def _without_particulars(text: str) -> str:
    text = _WORD.sub(_unless_temporary, text)
    return " ".join(_NUMBER.sub("#", text).split())


def _unless_temporary(word: re.Match[str]) -> str:
    if _TEMPORARY.search(word[0]):
        return "<tmp>"
    return word[0]


def _says_nothing(words: str) -> bool:
    return not any(map(str.isalpha, words)) or bool(_NOT_RAISED.match(words))
