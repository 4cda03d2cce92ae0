"""What the CI job around a pytest-split command installs, and on which Pythons and systems it runs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from shardctl.errors import first_lines, some
from shardctl.tasks.init.scripts import ScriptLine, mapping_at

_INSTALLS = r"(python3? -m |uv )?pip3? install\b|uv sync\b|(poetry|pdm) (install|sync)\b"
#: The tools that a job may get from an action or its image.
_INSTALLERS = ("uv", "poetry", "pdm")
_OF_THE_PROJECT = r"""\s["']?\.|\s-[er]\s|--group|--requirement|^(uv|poetry|pdm) (sync|install)"""
_KEYS_OF_STEPS = ("run", "uses", "script", "before_script", "after_script", "command")
_NEEDS_NO_MENTION = (
    r"#|(cd|echo|set|then|else|fi|done)\b|actions/(checkout|setup-python|cache|upload-artifact)\b"
)
_OLDEST_MINOR = 10
_MAX_STEPS_NAMED = 20
_PYTHON = r"(?:python:)?(3\.\d+)(?:[.-].*)?"
#: Keys of a matrix that a pipeline has its own way to cover.
_KNOWN_AXES = r"(?i).*(python|group|shard|split|chunk|index).*|os|py"


class OldJob(NamedTuple):
    #: Its commands that install packages, made fit for a fresh virtual environment.
    install: Sequence[str] = ()
    pythons: Sequence[str] = ()
    #: Labels of GitHub's runners.
    systems: Sequence[str] = ()
    #: What a pipeline does not take over: its other commands and actions, and other parts of its matrix.
    other_steps: Sequence[str] = ()
    other_axes: Sequence[str] = ()

    def steps_for_the_user(self) -> list[str]:
        steps = []
        if self.other_steps:
            listed = first_lines(self.other_steps, _MAX_STEPS_NAMED)
            steps.append(
                "\n       ".join(["The old job has other steps. Keep those that you need:", *listed])
            )
        if self.other_axes:
            steps.append(f"The old job's matrix also has {some(self.other_axes)}, which is not taken over.")
        return steps

    @property
    def installs_the_project(self) -> bool:
        return any(re.search(_OF_THE_PROJECT, command) for command in self.install)


def job_around(line: ScriptLine, lines: Sequence[ScriptLine]) -> OldJob:
    """`lines` are those of the whole file. Nothing is known of a script that is not in a job."""
    if not line.job:
        return OldJob()
    install, other_steps = _sorted_steps(line, [own for own in lines if own.job is line.job])
    matrix = mapping_at(line.job, "strategy", "matrix")
    pythons = list(dict.fromkeys(_pythons(line.job)))
    too_old = [python for python in pythons if int(python.partition(".")[2]) < _OLDEST_MINOR]
    return OldJob(
        install=list(dict.fromkeys(install)),
        pythons=[python for python in pythons if python not in too_old],
        systems=_systems(matrix.get("os", line.job.get("runs-on"))),
        other_steps=list(dict.fromkeys(other_steps)),
        other_axes=_other_axes(matrix, too_old),
    )


def _other_axes(matrix: Mapping[str, Any], too_old: Sequence[str]) -> list[str]:
    keys = [key for key in matrix if not re.fullmatch(_KNOWN_AXES, key)]
    return keys + [f"Python {python} (too old for shardctl)" for python in too_old]


def _sorted_steps(split: ScriptLine, lines: Sequence[ScriptLine]) -> tuple[list[str], list[str]]:
    """The commands that surely install something before the split command runs, and all other steps."""
    install: list[str] = []
    others: list[str] = []
    is_before = True
    for line in lines:
        can_be_taken = is_before and not line.is_conditional and line.folder == split.folder
        for command in map(str.strip, line.text.partition(" #")[0].split("&&")):
            if can_be_taken and re.match(_INSTALLS, command) and "$" not in command:
                install += _in_a_fresh_environment(command)
            elif _is_worth_naming(command, line.key):
                others.append(command)
        is_before = is_before and line is not split
    return install, others


def _is_worth_naming(command: str, key: str) -> bool:
    if not command or "--splits" in command or re.match(_NEEDS_NO_MENTION, command):
        return False
    return key in _KEYS_OF_STEPS or bool(re.match(_INSTALLS, command))


def _in_a_fresh_environment(command: str) -> list[str]:
    command = re.sub(r" --(system|user)\b", "", command)
    command = command.replace("uv sync", "uv sync --active --inexact")
    tool = command.split()[0]
    if tool in _INSTALLERS:
        return [f"pip install {tool}", command]
    return [command]


def _pythons(node: Any, key: str = "") -> Iterator[str]:
    """Every version that is named under a key such as `python-version` or `image`."""
    if isinstance(node, dict):
        for name, value in node.items():
            if name != "exclude":
                yield from _pythons(value, name)
    elif isinstance(node, list):
        for value in node:
            yield from _pythons(value, key)
    elif re.search("(?i)python|^py$|image", key) and (version := re.fullmatch(_PYTHON, node)):
        yield version[1]


def _systems(labels: Any) -> list[str]:
    """Of a list, only GitHub's own labels: several others would be one runner's."""
    if isinstance(labels, list):
        return [label for label in labels if re.match("(ubuntu|windows|macos)-", str(label), re.IGNORECASE)]
    if isinstance(labels, str) and "$" not in labels:
        return [labels]
    return []
