"""Finds and parses pytest's configuration by pytest's own rules, without the cost of importing pytest."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import iniconfig

from shardctl.errors import ShardctlError
from shardctl.files import read_text, shown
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
Settings = Mapping[str, Any]


class PytestSetup(NamedTuple):
    rootdir: Path
    #: None if pytest will find no configuration file.
    file: Path | None
    addopts: list[str]


def _reads_native_toml() -> bool:
    """Before version 9, pytest knows neither pytest.toml nor a plain [tool.pytest]."""
    from importlib.metadata import version

    return int(version("pytest").partition(".")[0]) >= 9


def _toml_settings(path: Path) -> Settings | None:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    document = tomllib.loads(read_text(path))
    if path.name in ("pytest.toml", ".pytest.toml"):
        return dict(document.get("pytest", {})) if _reads_native_toml() else None
    native = dict(document.get("tool", {}).get("pytest", {}))
    as_in_ini: Settings | None = native.pop("ini_options", None)
    if path.name != "pyproject.toml":
        native = native or dict(document.get("pytest", {}))
    return native if native and _reads_native_toml() else as_in_ini


def _ini_settings(path: Path) -> Settings | None:
    sections = iniconfig.IniConfig(str(path), data=read_text(path)).sections
    if path.name in ("pytest.ini", ".pytest.ini"):
        return sections.get("pytest", {})
    return sections.get("tool:pytest" if path.suffix == ".cfg" else "pytest")


def _settings(path: Path) -> Settings | None:
    """None if the file is not there, or says nothing to pytest."""
    if not os.path.isfile(path):
        return None
    try:
        return _toml_settings(path) if path.suffix == ".toml" else _ini_settings(path)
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
    ancestor = Path(os.path.commonpath(paths)) if paths else cwd
    if file := _locate([ancestor]):
        return file.parent, file
    for folder in (ancestor, *ancestor.parents):
        if os.path.isfile(folder / "setup.py"):
            return folder, None
    if file := _locate(paths):
        return file.parent, file
    common = Path(os.path.commonpath([cwd, ancestor]))
    return (ancestor if common == common.parent else common), None


def _addopts(file: Path | None, words: Sequence[str]) -> list[str]:
    settings = dict((file and _settings(file)) or {})
    for override in values_of(words, "-o", "--override-ini"):
        name, _, value = override.partition("=")
        settings[name] = value
    addopts = settings.get("addopts", "")
    try:
        return shlex.split(addopts) if isinstance(addopts, str) else list(map(str, addopts))
    except (ValueError, TypeError) as error:
        raise ShardctlError(f"pytest's addopts cannot be read: {error}.") from None


def predict_setup(cwd: Path, words: Sequence[str] = ()) -> PytestSetup:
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
    return PytestSetup(Path(os.path.abspath(rootdir)), file, _addopts(file, words))
