"""Writing a command for bash, and reading one without running it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.files import split_lines

_PIECE = r"""(?sx)
      (?P<space>\s+|\\\n) | (?P<redirection>[\d&]?[<>]+&?\s*[^\s;&|<>]*) | (?P<operator>[;&|]+)
    | '(?P<single>[^']*)'
    | \$'(?P<ansi>(?:[^'\\]|\\.)*)' | "(?P<double>(?:[^"\\]|\\.)*)" | \\(?P<escaped>.)
    | (?P<plain>[^\s'"\\;&|<>$]+|\$) | (?P<open>.)
"""
_WORD = r"""(?s:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s;&|'"\\])*"""
_ANSI = {"n": "\n", "r": "\r", "t": "\t"}


def quote(word: str) -> str:
    """One word, on one line, with no `"` of its own: launchers cannot read that inside the export."""
    if re.fullmatch(r"[A-Za-z0-9_@%+=:,./-]+", word):
        return word
    quoted = "'" + word.replace("'", r"'\''") + "'"
    return quoted.replace("\n", r"'$'\n''").replace("\r", r"'$'\r''")


def export_line(command: str) -> str:
    # Only what double quotes need: launchers do not undo backslashes.
    escaped = re.sub(r'["$`]|\\(?=["$`\\]|$)', r"\\\g<0>", command)
    return f'export pytestCommand="{escaped}"'


def _unescape(text: str) -> str:
    return re.sub(r'\\(["$`\\])|\\\n', r"\1", text)


def _words(command: str) -> Iterator[str | None]:
    """Words, and None for each operator. Redirections are passed over."""
    word: list[str] = []
    for piece in re.finditer(_PIECE, command + " "):
        kind = str(piece.lastgroup)
        text = piece[kind]
        if kind == "open":
            raise ShardctlError(f"the command has an unclosed {text} at character {piece.start() + 1}.")
        if kind == "plain" and text[0] == "#" and not word:
            return
        if kind == "double":
            word.append(_unescape(text))
        elif kind == "ansi":
            word.append(re.sub(r"\\(.)", lambda found: _ANSI.get(found[1], found[1]), text))
        elif kind not in ("space", "operator", "redirection"):
            word.append(text)
        else:
            if word:
                yield "".join(word)
            if kind == "operator":
                yield None
            word = []


def split_words(text: str) -> list[str]:
    words = list(_words(text))
    if None in words:
        raise ShardctlError(f"'{text}' is not run by a shell, so it cannot hold operators such as | or &&.")
    return [str(word) for word in words]


class Parts(NamedTuple):
    env: dict[str, str]
    folder: str
    launcher: list[str]
    args: list[str]
    #: It needs nothing from a shell but its words, so it can be written again from them.
    plain: bool


def read_command(command: str) -> Parts:
    words = list(_words(command))
    starts = [at for at, word in enumerate(words) if word and re.fullmatch(r"([^=]*/)?py\.?test", word)]
    starts = [at for at in starts if words[:at][-1:] != ["--with"]]  # uv run --with pytest pytest
    if not starts:
        raise ShardctlError("the pytest command lacks the word `pytest`.")
    env, folder, launcher = {}, ".", list[str]()
    before = [word or "" for word in words[: starts[0]]]
    for at, word in enumerate(before):
        if assignment := re.fullmatch(r"(?s)([A-Za-z_]\w*)=(.*)", word):
            env[assignment[1]] = assignment[2]
        elif before[:at][-2:] == ["env", "-C"] or before[:at][-1:] == ["cd"]:
            folder, launcher = word, launcher[:-2]
        else:
            launcher.append(word)
    after = [*words[starts[0] + 1 :], None]
    plain = None not in words and not re.search(r"[$`<>]", re.sub(r"\$?'[^']*'", "", command))
    return Parts(env, folder, launcher, [str(word) for word in after[: after.index(None)]], plain)


def _exported(script: str, variable: str, name: str) -> str | None:
    """What a script exports, where its assignments leave no doubt."""
    if not re.search(rf"\b(?:export|declare +-x)\b[^;\n]*\b{variable}\b", script):
        return None
    value, itself = None, rf"\$(?:{variable}\b|\{{{variable}(?::?-)?\}})"
    for found in re.finditer(
        rf"(?<!\S)#.*|(?<![\w{{]){variable}(\+?)=({_WORD})|\bunset +{variable}\b", script
    ):
        if found[0].startswith("#"):
            continue
        pieces = re.split(itself, "".join(split_words(found[2] or "")))
        new = (value or "").join(["", *pieces] if found[1] else pieces)
        if value and value != new and not (found[1] or pieces[1:]):
            raise ShardctlError(
                f"{name} sets {variable} more than once, and only running it would tell which counts. "
                "Give the command with --pytest-command."
            )
        value = new
    return value


def find_command(script: str, name: str) -> str:
    """The value of a launch script's `export pytestCommand="..."`, whose inner quotes may be bare."""
    code = "\n".join(line for line in split_lines(script) if not line.lstrip().startswith("#"))
    statements = code.replace("\\\n", "").split("\n")
    lines = [line.strip() for line in statements if re.match(r"\s*(export\s+)?pytestCommand\+?=", line)]
    if len(set(lines)) != 1:
        raise ShardctlError(f"{name}: expected one line that exports pytestCommand, and found {len(lines)}.")
    found = re.fullmatch(r"""(?:export\s+)?pytestCommand=(["'])(.*)\1\s*;?(\s+#.*)?""", lines[0])
    if not found:
        raise ShardctlError(f"{name}: the value of pytestCommand must be in quotes, on one line.")
    # These exports shape the split as much as the command's own assignments do.
    rest = "\n".join(line for line in statements if line.strip() != lines[0])
    env = {variable: _exported(rest, variable, name) for variable in ("PYTEST_ADDOPTS", "PYTHONHASHSEED")}
    command = _unescape(found[2]) if found[1] == '"' else found[2].replace(r"'\''", "'")
    return "".join(f"{variable}={quote(value)} " for variable, value in env.items() if value) + command
