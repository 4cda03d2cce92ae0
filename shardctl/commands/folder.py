"""Follows a launch script's `cd` lines, without running it, to where it runs its pytestCommand."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from shardctl.commands.script import SETS_COMMAND, statements
from shardctl.shell import split_words

_RUNS_COMMAND = r"\$\{?pytestCommand\b"
_COMMENT = r"(?<!\S)#.*"
#: A subshell's `cd` ends with it.
_SUBSHELL = r"\([^()]*\)"
_QUOTED = r''''[^']*'|"(?:[^"\\]|\\.)*"'''
_COMMAND = rf"(?P<operator>[;&|]*)(?P<text>(?:{_QUOTED}|\\.|[<>]&|[^;&|])+)"
#: A keyword, a bracket or a pattern of `case` may stand before it.
_CHANGES_FOLDER = r"(?:^|\b(?:if|then|else|elif|do)\s|[{()]\s*)\s*(?:cd|pushd|popd)(?:\s|$)"
_OPENS_BLOCK = r"^(?:(?:then|else|do)\s+)?(?:if|case|for|while|until|select)\b|(?<!\S)\{(?!\S)"
_CLOSES_BLOCK = r"^(?:fi|esac|done|\})(?!\S)"


class Folder(NamedTuple):
    #: From where the script starts.
    path: str = "."
    #: The `cd` after which only running the script would tell. `path` then means nothing.
    lost_at: str | None = None

    def entering(self, target: str, command: str) -> "Folder":
        """`command` is how a message shows this step."""
        if re.search(r"^[-~]|[$`*?]", target):
            return Folder(lost_at=command)
        if self.lost_at and not posixpath.isabs(target):
            return self
        return Folder(posixpath.normpath(posixpath.join(self.path, target)))


class _Step(NamedTuple):
    text: str
    #: It stands under no condition, and in no loop or function.
    is_sure: bool


def _steps(script: str) -> Iterator[_Step]:
    """The script's simple commands, up to the one that runs the pytestCommand."""
    depth = 0
    for line in statements(script):
        if re.match(SETS_COMMAND, line):
            continue
        for command in re.finditer(_COMMAND, _without_subshells(re.sub(_COMMENT, "", line))):
            text = command["text"].strip()
            if re.search(_RUNS_COMMAND, text) and not re.match(r"(echo|printf)\b", text):
                return
            depth += len(re.findall(_OPENS_BLOCK, text))
            yield _Step(text, is_sure=depth == 0 and command["operator"] in ("", ";"))
            if re.match(_CLOSES_BLOCK, text):
                depth = max(depth - 1, 0)


def _without_subshells(line: str) -> str:
    """But for the one that runs the command, whose bracket then means nothing."""
    if re.search(_RUNS_COMMAND, line):
        return line.lstrip("( \t")
    return re.sub(_SUBSHELL, "(...)", line)


def find_folder(script: str) -> Folder:
    folder = Folder()
    for step in _steps(script):
        if not re.search(_CHANGES_FOLDER, re.sub(_QUOTED, "_", step.text)):
            continue
        if step.is_sure and re.match(r"(cd|pushd)\s+\S", step.text) and "$" not in step.text:
            folder = folder.entering(split_words(step.text)[-1], step.text)
        else:
            folder = Folder(lost_at=step.text)
    return folder
