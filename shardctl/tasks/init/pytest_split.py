"""Finds out how a project uses pytest-split today, from its CI's files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from shardctl.config.settings import DEFAULT_DURATIONS
from shardctl.config.shards import Algorithm
from shardctl.durations.file import load_durations
from shardctl.errors import ShardctlError, count
from shardctl.files import read_text, shown
from shardctl.shell import split_commands
from shardctl.suite.pytest_args import SPLIT_OPTIONS, may_take_value, take_options

#: The first line of each pipeline that `init` writes holds this.
SIGNATURE = "Written by `shardctl init --ci"
_FILES = (
    *(".github/workflows/*.y*ml", ".gitlab-ci.yml", ".gitlab/**/*.y*ml", "Jenkinsfile*"),
    *(".circleci/config.yml", "azure-pipelines.yml", ".buildkite/*.yml"),
    *("tox.ini", "Makefile", "justfile", "scripts/*.sh", "ci/*.sh"),
)
#: The pipeline keeps durations by itself.
_NEEDLESS = ("--store-durations", "--clean-durations")
#: A variable of a shell, of GitHub or of tox.
_VARIABLE = r"[${`]"
#: An option, or what stands for a script's own arguments.
_NO_VALUE = r"-|\{posargs|\$\{?[@*]"


class OldCommand(NamedTuple):
    """A command with --splits. What a variable gives is None."""

    file: Path
    splits: int | None
    algorithm: str | None
    durations: str | None
    #: pytest's other arguments, and the words that a pipeline cannot take over.
    args: Sequence[str]
    left_out: Sequence[str]

    def __str__(self) -> str:
        if self.splits is None:
            return f"pytest-split in {shown(self.file)}"
        return f"pytest-split in {shown(self.file)}, with {count(self.splits, 'shard')}"


def ci_files(top: Path) -> dict[Path, str]:
    """The text of each file that may run the tests. `top` is the repository's folder."""
    texts = {}
    for pattern in _FILES:
        for path in sorted(top.glob(pattern)):
            with suppress(ShardctlError):  # this is only a search
                texts[path] = read_text(path)
    return texts


def old_commands(files: Mapping[Path, str]) -> list[OldCommand]:
    found: list[OldCommand] = []
    for path, text in files.items():
        if "--splits" not in text or SIGNATURE in text:
            continue
        for words in _commands_with_splits(path, text):
            command = _old_command(path, words)
            if command not in found:
                found.append(command)
    return found


def findings(commands: Sequence[OldCommand], cwd: Path) -> list[str]:
    """For the user: the first of the commands, and its durations."""
    first = next(iter(commands), None)
    lines = []
    if first:
        lines.append(f"found {first}")
    if file := durations_of(first, cwd):
        lines.append(f"kept {shown(file)}, with the durations of {count(len(load_durations(file)), 'test')}")
    return lines


def durations_of(command: OldCommand | None, cwd: Path) -> Path | None:
    """The file that pytest-split reads today, if it is in the checkout."""
    file = cwd / DEFAULT_DURATIONS
    if command and command.durations:
        file = cwd / command.durations
    return file if file.is_file() else None


def _scripts(path: Path, text: str) -> list[str]:
    if path.suffix not in (".yml", ".yaml"):
        return [text]
    try:
        return [event.value for event in yaml.parse(text) if isinstance(event, yaml.ScalarEvent)]
    except yaml.YAMLError:
        return []


def _commands_with_splits(path: Path, text: str) -> Iterator[list[str]]:
    for script in _scripts(path, text):
        for line in re.sub(r"\\\r?\n", " ", script).splitlines():
            if "--splits" not in line or re.search(r"\bshardctl |^\s*//", line):
                continue
            line = re.sub(r"""^.*\bsh[ (]+(?:script: *)?(["']+)(.*)\1.*""", r"\2", line)  # a step of Jenkins
            line = re.sub(r"\$\{\{.*?\}\}|\$\(+.*?\)+", lambda variable: _one_word(variable[0]), line)
            with suppress(ShardctlError):  # no shell would take it either
                commands = split_commands(line)
                yield from (words for words in commands if any(word.startswith("--splits") for word in words))


def _one_word(variable: str) -> str:
    return re.sub(r"""[\s"'|&<>;]""", "", variable)


def _old_command(path: Path, words: Sequence[str]) -> OldCommand:
    values, others = take_options(words, SPLIT_OPTIONS)
    args, left_out = _pytests_own([word for word in others if word not in _NEEDLESS])
    known = {option: value for option, value in values.items() if not re.search(_VARIABLE, value)}
    algorithm = known.get("--splitting-algorithm")
    if "--splitting-algorithm" not in values:
        algorithm = Algorithm.CHUNKS  # pytest-split's own default
    splits = known.get("--splits", "")
    return OldCommand(
        file=path,
        splits=int(splits) if splits.isdecimal() else None,
        algorithm=algorithm,
        durations=known.get("--durations-path"),
        args=args,
        left_out=left_out,
    )


def _pytests_own(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The arguments that a pipeline can give to pytest, and the other words."""
    starts = [position for position, word in enumerate(words) if re.search(r"(^|/)py\.?test$", word)]
    if not starts:  # such as tox, which knows the rest of the command
        return [], list(words)
    args, left_out = _without_variables(words[starts[-1] + 1 :])
    return args, [*_that_matter(words[: starts[-1]]), *left_out]


def _that_matter(before_pytest: Sequence[str]) -> list[str]:
    """The words before `pytest`, unless they only find it in the project's environment."""
    if re.fullmatch(r"(commands = )?((uv|poetry|pdm|hatch) run ?)?(python3? -m)?", " ".join(before_pytest)):
        return []
    return list(before_pytest)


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
