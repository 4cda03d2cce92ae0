"""Reads pytest's arguments and configuration, without the cost of importing pytest."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from shardctl.errors import ShardctlError
from shardctl.files import read_text, shown

SPLIT_OPTIONS = ("--splits", "--group", "--splitting-algorithm", "--durations-path")
_FILTER = r"-[qvsxl]*[km]|--(?:markexpr|keyword|deselect)"
_TAKES_VALUE = (
    rf"{_FILTER}|-[copWr]|--(?:ignore(?:-glob)?|rootdir|basetemp|confcutdir|junit-?xml|log-file|config-file)"
)
# In pytest's order of preference, each with the section that makes it count.
_CONFIG_FILES = {
    "pytest.toml": "",
    ".pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}


def take_options(words: Sequence[str], names: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """The named options' values, of which the last wins as in pytest, and the other words."""
    values, rest = {}, []
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if name not in names:
            rest.append(word)
        elif equals or (value := next(remaining, "")):
            values[name] = value
        else:
            raise ShardctlError(f"pytest's option {name} lacks its value.")
    return values, rest


def filters(words: Sequence[str]) -> list[str]:
    """The words that deselect tests, such as `-m slow`."""
    found = []
    for word, following in pairwise([*words, ""]):
        if word[:1] == "-" and re.fullmatch(_FILTER, word):
            found += [word, following]
        elif word[:1] == "-" and re.match(_FILTER, word):
            found.append(word)
    return found


def portable(words: Sequence[str]) -> list[str]:
    """The words of another host's command that shape the collection, and that work here too."""
    shaping = ("--doctest", "--nbval", "--import-mode=")
    plugins = [word for pair in pairwise(words) if pair[0] == "-p" for word in pair]
    return filters(words) + plugins + [word for word in words if word.startswith(shaping)]


def _folders(cwd: Path, words: Sequence[str]) -> Iterator[Path]:
    for before, word in pairwise(["", *words]):
        path = os.path.abspath(cwd / word.partition("::")[0])
        if not word.startswith("-") and os.path.exists(path) and not re.fullmatch(_TAKES_VALUE, before):
            yield Path(path if os.path.isdir(path) else os.path.dirname(path))


def narrows(cwd: Path, words: Sequence[str]) -> bool:
    """Whether the words choose which files pytest collects."""
    return any(word.startswith("--ignore") for word in words) or any(_folders(cwd, words))


def _find_config(start: Path) -> Path | None:
    fallback = None
    for folder in map(str, (start, *start.parents)):
        for name, section in _CONFIG_FILES.items():
            if os.path.isfile(path := os.path.join(folder, name)):
                if section in read_text(path):
                    return Path(path)
                if name == "pyproject.toml":
                    fallback = fallback or Path(path)
    return fallback


def _addopts(path: Path) -> list[str]:
    text = read_text(path)
    value = re.search(r"(?m)^\s*addopts\s*[=:](.*(?:\n(?:[ \t\"'-].*)?)*)", text)
    if not value or not re.search(r"--(?:split|group|durations-path|deselect)|[\s\"']-[km]", value[1]):
        return []  # nothing that concerns a split, so spare the parsers' import
    import configparser
    import shlex
    import sys

    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        if path.suffix == ".toml":
            data = tomllib.loads(text)
            table = data.get("tool", data).get("pytest", {})
            found = table.get("ini_options", table).get("addopts", "")
        else:
            parser = configparser.RawConfigParser(strict=False)
            parser.read_string(text)
            found = parser.get("tool:pytest" if path.suffix == ".cfg" else "pytest", "addopts", fallback="")
        return shlex.split(found) if isinstance(found, str) else list(found)
    except (ValueError, configparser.Error) as error:
        raise ShardctlError(f"{shown(path)}: {error}") from None


def predict_setup(cwd: Path, words: Sequence[str]) -> tuple[Path, list[str]]:
    """The rootdir that pytest will choose, and its configured `addopts`."""
    options, _ = take_options(words, ("-c", "--config-file", "--rootdir"))
    folders = list(_folders(cwd, words))
    ancestor = Path(os.path.commonpath(folders)) if folders else cwd
    named = options.get("-c") or options.get("--config-file")
    config = cwd / named if named else _find_config(ancestor)
    if "--rootdir" in options:
        rootdir = cwd / options["--rootdir"]
    elif config:
        rootdir = config.parent
    else:
        packaged = (folder for folder in (ancestor, *ancestor.parents) if os.path.isfile(folder / "setup.py"))
        rootdir = next(packaged, None) or Path(os.path.commonpath([cwd, ancestor]))
    return Path(os.path.abspath(rootdir)), _addopts(config) if config and config.is_file() else []
