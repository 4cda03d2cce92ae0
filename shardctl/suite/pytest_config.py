"""Finds and parses pytest's configuration by pytest's own rules.

Importing pytest would take longer than answering from a list, and its functions for this are private.
"""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import iniconfig

from shardctl.errors import ShardctlError
from shardctl.files import read_text, read_toml, shown
from shardctl.suite.pytest_args import folders, values_of, with_files_read

#: In pytest's order of preference.
CONFIG_NAMES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
#: pytest's part of a configuration file.
_Section = Mapping[str, Any]


class PytestConfig(NamedTuple):
    rootdir: Path
    #: None if pytest will find no configuration file.
    file: Path | None
    addopts: list[str]


def _reads_native_toml() -> bool:
    """Before version 9, pytest knows neither pytest.toml nor a plain [tool.pytest]."""
    from importlib.metadata import version

    return int(version("pytest").partition(".")[0]) >= 9


def _toml_settings(path: Path) -> _Section | None:
    document = read_toml(path)
    if path.name in ("pytest.toml", ".pytest.toml"):
        if not _reads_native_toml():
            return None
        return dict(document.get("pytest", {}))
    native = dict(document.get("tool", {}).get("pytest", {}))
    as_in_ini: _Section | None = native.pop("ini_options", None)
    if path.name != "pyproject.toml":
        native = native or dict(document.get("pytest", {}))
    if native and _reads_native_toml():
        return native
    return as_in_ini


def _ini_settings(path: Path) -> _Section | None:
    sections = iniconfig.IniConfig(str(path), data=read_text(path)).sections
    if path.name in ("pytest.ini", ".pytest.ini"):
        return sections.get("pytest", {})
    if path.suffix == ".cfg":
        return sections.get("tool:pytest")
    return sections.get("pytest")


def _settings(path: Path) -> _Section | None:
    """None if the file is not there, or says nothing to pytest."""
    if not os.path.isfile(path):
        return None
    try:
        if path.suffix == ".toml":
            return _toml_settings(path)
        return _ini_settings(path)
    except iniconfig.ParseError as error:
        raise ShardctlError(f"{shown(path)}:{error.lineno + 1}: {error.msg}.") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise ShardctlError(f"{shown(path)}: {error}") from None


def _locate(starts: Sequence[Path]) -> Path | None:
    """The nearest file with settings for pytest or, failing that, the nearest pyproject.toml."""
    above = [folder for start in starts for folder in (start, *start.parents)]
    for folder in above:
        for name in CONFIG_NAMES:
            if _settings(folder / name) is not None:
                return folder / name
    return next(filter(os.path.isfile, (folder / "pyproject.toml" for folder in above)), None)


def _discover(cwd: Path, paths: Sequence[Path]) -> tuple[Path, Path | None]:
    """The rootdir and the configuration file, where no option names them."""
    ancestor = Path(os.path.commonpath(paths or [cwd]))
    if file := _locate([ancestor]):
        return file.parent, file
    for folder in (ancestor, *ancestor.parents):
        if os.path.isfile(folder / "setup.py"):
            return folder, None
    if file := _locate(paths):
        return file.parent, file
    common = Path(os.path.commonpath([cwd, ancestor]))
    if common == common.parent:  # the file system's root
        return ancestor, None
    return common, None


def _addopts(file: Path | None, words: Sequence[str]) -> list[str]:
    settings: dict[str, Any] = {}
    if file:
        settings.update(_settings(file) or {})
    for override in values_of(words, "-o", "--override-ini"):
        name, _, value = override.partition("=")
        settings[name] = value
    addopts = settings.get("addopts", "")
    try:
        if isinstance(addopts, str):
            return shlex.split(addopts)
        return list(map(str, addopts))
    except (ValueError, TypeError) as error:
        raise ShardctlError(f"pytest's addopts cannot be read: {error}.") from None


def predict_config(cwd: Path, words: Sequence[str] = ()) -> PytestConfig:
    """What pytest will settle on when it is started in `cwd` with these arguments."""
    words = with_files_read(cwd, words)
    file: Path | None
    if named := values_of(words, "-c", "--config-file"):
        file = cwd / named[-1]
        rootdir = file.parent if file.is_file() else cwd
    else:
        rootdir, file = _discover(cwd, list(folders(cwd, words)))
    if named := values_of(words, "--rootdir"):
        rootdir = cwd / os.path.expandvars(named[-1])
    return PytestConfig(Path(os.path.abspath(rootdir)), file, _addopts(file, words))
