"""Cuts a bash script into the pieces that tell where its commands and subshells begin and end."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shardctl.enums import StrEnum
from shardctl.files import split_lines

_IN_BRACKETS = r"\((?:[^()]|\([^()]*\))*\)"
#: An unclosed double quote takes the rest of the script.
QUOTED = rf"""(?s:\$'(?:[^'\\]|\\.)*'|'[^']*'|`[^`]*`|"(?:\\.|\${_IN_BRACKETS}|[^"\\])*"?)"""
_ARITHMETIC = rf"\({_IN_BRACKETS}\)"
#: The first that fits counts. A launcher may leave bare quotes in its pytestCommand, so that line is ignored.
_PIECE = re.compile(
    rf"""(?mx)
      (?P<ignored>^[ \t]*(?:export[ \t]+)?pytestCommand\+?=(?:\\\n|.)* | \\\n | (?<![^\s;&|()])\#.*)
    | <<(?P<strips_tabs>-?)[ \t]*(?P<delimiter>(?:{QUOTED}|[^\s;&|()<>])+)
    | (?P<text>{QUOTED} | {_ARITHMETIC} | \$\{{[^{{}}\n]*\}} | \\. | <<< | [<>]& | &> | \w+ | [^;&|()\n])
    | (?P<operator>[;&|]+|\n)
    | (?P<opening>\()
    | (?P<closing>\))
    """
)


class Kind(StrEnum):
    #: A part of a command. Whatever is quoted is one piece.
    TEXT = "text"
    #: It ends a command, as a line's end does too.
    OPERATOR = "operator"
    OPENING = "opening"
    CLOSING = "closing"
    HERE_DOCUMENT = "here-document"


class Piece(NamedTuple):
    kind: Kind
    text: str


def pieces_of(script: str) -> Iterator[Piece]:
    """Without comments, and without the line that sets the pytestCommand."""
    script = "\n".join(split_lines(script)) + "\n"
    position = 0
    #: The `<<WORD`s of this line, whose documents follow it.
    announced: list[re.Match[str]] = []
    while found := _PIECE.match(script, position):
        position = found.end()
        if found["delimiter"]:
            announced.append(found)
        elif not found["ignored"]:
            yield Piece(Kind(str(found.lastgroup)), found[0])
        while announced and found[0] == "\n":
            document = _here_document(announced.pop(0)).match(script, position)
            assert document
            position = document.end()
            yield Piece(Kind.HERE_DOCUMENT, document["body"])


def _here_document(announcement: re.Match[str]) -> re.Pattern[str]:
    """Without its last line, it ends with the script."""
    last_line = re.escape(re.sub(r"""['"\\]""", "", announcement["delimiter"]))
    if announcement["strips_tabs"]:
        last_line = rf"\t*{last_line}"
    return re.compile(rf"(?ms)(?P<body>.*?)(?:^{last_line}\n|\Z)")
