"""Takes a pytestCommand apart, without running it."""

import re
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.shell import split_commands

_PYTEST = r"([^=]*/)?py\.?test"
_ASSIGNMENT = r"(?s)([A-Za-z_]\w*)=(.*)"


class ParsedCommand(NamedTuple):
    env: dict[str, str]
    #: Where it runs pytest, by `cd` or by `env`'s option.
    folder: str
    launcher: list[str]
    #: The word that starts pytest, perhaps with a path.
    program: str
    args: list[str]
    #: It needs nothing from a shell but its words, so it can be written again from them.
    is_plain: bool


def _around_pytest(commands: list[list[str]]) -> tuple[list[str], list[str]]:
    """All the words before `pytest`, and then that word with its arguments."""
    before: list[str] = []
    for words in commands:
        for position, word in enumerate(words):
            is_a_package = before[-1:] == ["--with"]  # uv run --with pytest pytest
            if re.fullmatch(_PYTEST, word) and not is_a_package:
                return before, words[position:]
            before.append(word)
    raise ShardctlError("the pytest command lacks the word `pytest`.")


def _needs_expansion(command: str) -> bool:
    outside_single_quotes = re.sub(r"\$?'[^']*'", "", command)
    return bool(re.search(r"[$`<>]", outside_single_quotes))


def _unsets_addopts(launcher: list[str]) -> bool:
    return bool(re.search(r"\benv .*(?:-u ?|--unset[ =])PYTEST_ADDOPTS\b", " ".join(launcher)))


def read_command(command: str) -> ParsedCommand:
    commands = split_commands(command)
    before, (program, *args) = _around_pytest(commands)
    env: dict[str, str] = {}
    folder = "."
    launcher: list[str] = []
    for word in before:
        if assignment := re.fullmatch(_ASSIGNMENT, word):
            env[assignment[1]] = assignment[2]
        elif launcher[-2:] in (["env", "-C"], ["env", "--chdir"]) or launcher[-1:] == ["cd"]:
            folder = word
            del launcher[-2:]
        elif launcher[-1:] == ["env"] and word.startswith("--chdir="):
            folder = word.removeprefix("--chdir=")
            del launcher[-1]
        else:
            launcher.append(word)
    if _unsets_addopts(launcher):
        env.setdefault("PYTEST_ADDOPTS", "")
    return ParsedCommand(
        env, folder, launcher, program, args, is_plain=len(commands) == 1 and not _needs_expansion(command)
    )
