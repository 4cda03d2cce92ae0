"""Reads the pytest-split commands in one of a CI's files, as far as that can be done without running it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError
from shardctl.shell import split_commands
from shardctl.suite.pytest_args import SPLIT_OPTIONS, may_take_value, take_options
from shardctl.tasks.init.old_job import OldJob, job_around
from shardctl.tasks.init.scripts import lines_of

#: The pipeline keeps durations by itself, and holds only the whole to a minimum of coverage.
_NEEDLESS = ("--store-durations", "--clean-durations", "--cov-fail-under=0")
_PYTEST = r"(^|/)py\.?test$"
#: Before `pytest`, these only find it in the project's environment.
_PLAIN_START = r"(commands = )?((uv|poetry|pdm|hatch) run ?)?(python3? -m)?"
_SHARDCTL_OR_GROOVY_COMMENT = r"\bshardctl |^\s*//"
_JENKINS_SH_STEP = r"""^.*\bsh[ (]+(?:script: *)?(?P<quote>["']+)(?P<script>.*)(?P=quote).*"""
_TOX_DEFAULT = r"\{posargs:(?P<default>[^{}]*)\}"
#: A variable of a shell, of GitHub or of tox, and those that may hold spaces.
_VARIABLE = r"[${`]"
_LONG_VARIABLE = r"\$\{\{.*?\}\}|\$\(+.*?\)+"
#: An option, or what stands for a script's own arguments.
_NO_VALUE = r"-|\{posargs|\$\{?[@*]"


class OldCommand(NamedTuple):
    """A command with --splits. What a variable gives is None."""

    file: Path
    job: OldJob
    #: Where it runs, from where the file's scripts start.
    folder: str
    #: It says `python -m pytest`, which lets tests import from that folder.
    as_module: bool
    splits: int | None
    algorithm: str | None
    durations: str | None
    #: pytest's other arguments, and the words that a pipeline cannot take over.
    args: Sequence[str]
    left_out: Sequence[str]


def commands_in(path: Path, text: str) -> Iterator[OldCommand]:
    lines = lines_of(path, text)
    for line in lines:
        if "--splits" in line.text and not re.search(_SHARDCTL_OR_GROOVY_COMMENT, line.text):
            job = job_around(line, lines)
            for words in _commands_with_splits(line.text):
                yield _old_command(path, line.folder, job, words)


def _commands_with_splits(line: str) -> Iterator[list[str]]:
    line = re.sub(_JENKINS_SH_STEP, r"\g<script>", line)
    line = re.sub(_TOX_DEFAULT, r"\g<default>", line)
    line = re.sub(_LONG_VARIABLE, _as_one_word, line)
    with suppress(ShardctlError):  # no shell would take it either
        for words in split_commands(line):
            if any(word.partition("=")[0] == "--splits" for word in words):
                yield words


def _as_one_word(variable: re.Match[str]) -> str:
    return re.sub(r"""["'|&<>;]""", "_", variable[0].replace(" ", ""))


def _old_command(path: Path, folder: str, job: OldJob, words: Sequence[str]) -> OldCommand:
    values, others = take_options(words, SPLIT_OPTIONS)
    values.pop("--group", None)
    values.setdefault("--splitting-algorithm", Algorithm.CHUNKS)  # pytest-split's own default
    args, left_out = _pytests_own([word for word in others if word not in _NEEDLESS])
    known = {}
    for option, value in values.items():
        if re.search(_VARIABLE, value) or (option == "--splits" and not value.isdecimal()):
            left_out += [option, value]
        else:
            known[option] = value
    return OldCommand(
        file=path,
        job=job,
        folder=folder,
        as_module=("-m", "pytest") in pairwise(words),
        splits=int(known["--splits"]) if "--splits" in known else None,
        algorithm=known.get("--splitting-algorithm"),
        durations=known.get("--durations-path"),
        args=args,
        left_out=left_out,
    )


def _pytests_own(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The arguments that a pipeline can give to pytest, and the other words."""
    starts = [position for position, word in enumerate(words) if re.search(_PYTEST, word)]
    if not starts:  # such as tox, which knows the rest of the command
        return [], list(words)
    wrapper = list(words[: starts[-1]])
    args, left_out = _without_variables(words[starts[-1] + 1 :])
    if re.fullmatch(_PLAIN_START, " ".join(wrapper)):
        return args, left_out
    return args, wrapper + left_out


def _without_variables(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words that hold none, and the others. An option goes with its value."""
    kept: list[str] = []
    left_out: list[str] = []
    for word in words:
        if not re.search(_VARIABLE, word):
            kept.append(word)
            continue
        if kept and may_take_value(kept[-1]) and not re.match(_NO_VALUE, word):
            left_out.append(kept.pop())
        left_out.append(word)
    return kept, left_out
