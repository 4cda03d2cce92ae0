"""Writing words for bash, and reading them without running anything."""

import re
from collections.abc import Iterator

from shardctl.errors import ShardctlError

#: A command line is a row of these pieces. Each group's name is the piece's kind.
_PIECE = r"""(?sx)
      (?P<space>\s+|\\\n)
    | (?P<redirection>[\d&]?[<>]+&?\s*[^\s;&|<>]*)
    | (?P<operator>[;&|]+)
    | '(?P<single_quoted>[^']*)'
    | \$'(?P<ansi_quoted>(?:[^'\\]|\\.)*)'
    | "(?P<double_quoted>(?:[^"\\]|\\.)*)"
    | \\(?P<escaped>.)
    | (?P<plain>[^\s'"\\;&|<>$]+|\$)
    | (?P<unclosed>.)
"""
_ENDS_A_WORD = ("space", "redirection", "operator")
_ANSI_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def quote(word: str) -> str:
    """One word, on one line. Unlike `shlex.quote`, it adds no `"`, which launchers cannot read."""
    if re.fullmatch(r"[A-Za-z0-9_@%+=:,./-]+", word):
        return word
    quoted = "'" + word.replace("'", r"'\''") + "'"
    return quoted.replace("\n", r"'$'\n''").replace("\r", r"'$'\r''")


def escape_in_double_quotes(text: str) -> str:
    """Only what bash needs, since launchers do not undo backslashes."""
    return re.sub(r'["$`]|\\(?=["$`\\]|$)', r"\\\g<0>", text)


def unescape_double_quoted(text: str) -> str:
    return re.sub(r'\\(["$`\\])|\\\n', r"\1", text)


def _unquoted(kind: str, text: str) -> str:
    if kind == "double_quoted":
        return unescape_double_quoted(text)
    if kind == "ansi_quoted":
        return re.sub(r"\\(.)", lambda escape: _ANSI_ESCAPES.get(escape[1], escape[1]), text)
    return text


def _pieces(line: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each piece. The last is always a space."""
    for piece in re.finditer(_PIECE, line + " "):
        kind = str(piece.lastgroup)
        if kind == "unclosed":
            raise ShardctlError(
                f"the command has an unclosed {piece[kind]} at character {piece.start() + 1}."
            )
        yield kind, piece[kind]


def split_commands(line: str) -> list[list[str]]:
    """The words of each command, between operators such as `&&`. Redirections and a comment are left out."""
    commands: list[list[str]] = [[]]
    word: list[str] = []
    for kind, text in _pieces(line):
        if kind == "plain" and text.startswith("#") and not word:
            break
        if kind not in _ENDS_A_WORD:
            word.append(_unquoted(kind, text))
            continue
        if word:
            commands[-1].append("".join(word))
            word = []
        if kind == "operator":
            commands.append([])
    return commands


def split_words(text: str) -> list[str]:
    words, *others = split_commands(text)
    if others:
        raise ShardctlError(f"'{text}' is not run by a shell, so it cannot hold operators such as | or &&.")
    return words
