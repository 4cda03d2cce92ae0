"""The `export pytestCommand="..."` line of a launch script: writing one, and finding one."""

import re

from shardctl.errors import ShardctlError
from shardctl.files import split_lines
from shardctl.shell import escape_in_double_quotes, quote, split_words, unescape_double_quoted

#: A script's exports of these shape the split as much as the command's own assignments do.
_SHAPING_VARIABLES = ("PYTEST_ADDOPTS", "PYTHONHASHSEED")
SETS_COMMAND = r"\s*(export\s+)?pytestCommand\+?="
_QUOTED_COMMAND = r"""(?:export\s+)?pytestCommand=(?P<quote>["'])(?P<command>.*)(?P=quote)\s*;?(\s+#.*)?"""
_WORD = r"""(?s:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s;&|'"\\])*"""


def export_line(command: str) -> str:
    return f'export pytestCommand="{escape_in_double_quotes(command)}"'


def statements(script: str) -> list[str]:
    """Its lines, less comments, and with continued ones joined."""
    code = "\n".join(line for line in split_lines(script) if not line.lstrip().startswith("#"))
    return code.replace("\\\n", "").split("\n")


def find_command(script: str, name: str) -> str:
    """The command that a script exports, with the script's variables that matter put before it."""
    lines = statements(script)
    exports = [line.strip() for line in lines if re.match(SETS_COMMAND, line)]
    if len(set(exports)) != 1:
        raise ShardctlError(
            f"{name}: expected one line that exports pytestCommand, and found {len(exports)}."
        )
    command = _command_in(exports[0], name)
    rest = "\n".join(line for line in lines if not re.match(SETS_COMMAND, line))
    assignments = []
    for variable in _SHAPING_VARIABLES:
        if value := _exported(rest, variable, name):
            assignments.append(f"{variable}={quote(value)}")
    return " ".join([*assignments, command])


def _command_in(line: str, name: str) -> str:
    """Launchers often leave the quotes inside it bare, so it ends only at the line's last quote."""
    found = re.fullmatch(_QUOTED_COMMAND, line)
    if not found:
        raise ShardctlError(f"{name}: the value of pytestCommand must be in quotes, on one line.")
    if found["quote"] == '"':
        return unescape_double_quoted(found["command"])
    return found["command"].replace(r"'\''", "'")


def _exported(script: str, variable: str, name: str) -> str:
    """What a script exports. A later assignment may build on an earlier one, but not contradict it."""
    if not re.search(rf"\b(?:export|declare +-x)\b[^;\n]*\b{variable}\b", script):
        return ""
    comment = r"(?P<comment>(?<!\S)#.*)"
    assignment = rf"(?<![\w{{]){variable}(?P<appends>\+?)=(?P<word>{_WORD})"
    own_value = rf"\$(?:{variable}\b|\{{{variable}(?::?-)?\}})"
    value = ""
    for found in re.finditer(rf"{comment}|{assignment}|\bunset +{variable}\b", script):
        if found["comment"]:
            continue
        text = "".join(split_words(found["word"] or ""))
        # The old value goes between these pieces.
        pieces = re.split(own_value, text)
        if found["appends"]:
            pieces.insert(0, "")
        if value and len(pieces) == 1 and text != value:
            raise ShardctlError(
                f"{name} sets {variable} more than once, and only running it would tell which counts. "
                "Give the command with --pytest-command."
            )
        value = value.join(pieces)
    return value
