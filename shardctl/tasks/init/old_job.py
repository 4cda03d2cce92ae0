"""What the CI job around a pytest-split command installs, and on which Pythons and systems it runs."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from shardctl.tasks.init.scripts import ScriptLine, mapping_at

_INSTALLS = r"(python3? -m |uv )?pip3? install\b|uv sync\b|(poetry|pdm) (install|sync)\b"
#: The tools that a job may get from an action or its image.
_INSTALLERS = ("uv", "poetry", "pdm")
_OF_THE_PROJECT = r"""\s["']?\.|\s-[er]\s|--group|--requirement|^(uv|poetry|pdm) (sync|install)"""
_PYTHON = r"(?:python:)?(3\.\d+)(?:[.-].*)?"
#: Keys of a matrix that a pipeline has its own way to cover.
_KNOWN_AXES = r"(?i).*(python|group|shard|split|chunk|index).*|os|py"


class OldJob(NamedTuple):
    #: Its commands that install packages, made fit for a fresh virtual environment.
    install: Sequence[str] = ()
    pythons: Sequence[str] = ()
    #: Labels of GitHub's runners.
    systems: Sequence[str] = ()
    #: What a pipeline cannot take over: commands that hold a variable, and other keys of the matrix.
    unread_install: Sequence[str] = ()
    other_axes: Sequence[str] = ()

    @property
    def installs_the_project(self) -> bool:
        return any(re.search(_OF_THE_PROJECT, command) for command in self.install)


def job_around(line: ScriptLine, earlier: Sequence[ScriptLine]) -> OldJob:
    """Nothing is known of a script that is not in a job."""
    if not line.job:
        return OldJob()
    install, unread = [], []
    for own in (one for one in earlier if one.job is line.job):
        for command in _install_commands(own.text):
            if "$" in command or own.folder != line.folder:
                unread.append(command)
            else:
                install += _in_a_fresh_environment(command)
    matrix = mapping_at(line.job, "strategy", "matrix")
    return OldJob(
        install=list(dict.fromkeys(install)),
        pythons=list(dict.fromkeys(_pythons(line.job))),
        systems=_systems(matrix.get("os", line.job.get("runs-on"))),
        unread_install=unread,
        other_axes=[key for key in matrix if not re.fullmatch(_KNOWN_AXES, key)],
    )


def _install_commands(line: str) -> list[str]:
    commands = [command.strip() for command in line.partition(" #")[0].split("&&")]
    return [command for command in commands if re.match(_INSTALLS, command)]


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
