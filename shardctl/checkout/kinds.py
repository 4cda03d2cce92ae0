"""Which of a checkout's files are code, and which are no part of its source."""

import fnmatch
import os
import re
from collections.abc import Iterator
from pathlib import Path

from shardctl.config.project import Project
from shardctl.config.settings import CONFIG_NAME, DEFAULT_DURATIONS, SETUPS_SUFFIX
from shardctl.errors import ShardctlError
from shardctl.files import parse_json, read_text, relative

_CODE = (
    *(".py", ".pyi", ".pyx", ".pxd", ".ipynb", ".ini", ".cfg", ".toml", CONFIG_NAME),
    *(".c", ".cc", ".cpp", ".h", ".hpp", ".cu", ".cuh", ".rs"),
)
#: The folders that pytest does not enter by default, and those of installed packages.
_NOT_OURS = re.compile(
    r"\..*|.*\.egg|_darcs|build|CVS|dist|node_modules|venv|\{arch\}|__pycache__|site-packages"
)
_MAX_FILES_WITHOUT_GIT = 200_000


class TooManyFiles(Exception):
    """A folder without git is too large to be a project."""


def is_code(path: str) -> bool:
    return path.endswith(_CODE)


def is_test_code(path: str) -> bool:
    return bool(re.fullmatch(r"(?:test_.*|.*_test|conftest)\.py", path.rpartition("/")[2]))


class OwnCode:
    """Tells a project's own code from outputs and environments, among files that git does not track."""

    def __init__(self, top: Path) -> None:
        self._top = top
        #: By folder: whether it holds outputs or an environment.
        self._foreign = {"": False}

    def _is_foreign(self, folder: str) -> bool:
        if folder not in self._foreign:
            parent, _, name = folder.rpartition("/")
            self._foreign[folder] = (
                self._is_foreign(parent)
                or bool(_NOT_OURS.fullmatch(name))
                or any(os.path.exists(self._top / folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))
            )
        return self._foreign[folder]

    def holds(self, path: str) -> bool:
        return is_code(path) and not self._is_foreign(path.rpartition("/")[0])

    def walk(self) -> Iterator[str]:
        """All of it, for a project without git."""
        seen = 0
        for folder, subfolders, files in os.walk(self._top):
            prefix = f"{relative(folder, self._top)}/".removeprefix("./")
            subfolders[:] = [name for name in subfolders if not self._is_foreign(prefix + name)]
            seen += len(files)
            if seen > _MAX_FILES_WITHOUT_GIT:
                raise TooManyFiles
            yield from (prefix + name for name in files if is_code(name))


def holds_durations(path: Path, may_be_empty: bool = False) -> bool:
    """Any file can be named with --durations-path, so only its content can tell."""
    if path.suffix not in ("", ".json") or not path.is_file():
        return False
    try:
        durations = dict(parse_json(read_text(path), path))
    except (ShardctlError, TypeError, ValueError):
        return False
    if not durations:
        return may_be_empty
    are_times = all(isinstance(seconds, int | float) for seconds in durations.values())
    return are_times and any("::" in str(test) for test in durations)


class Excluded:
    """The waivers, the durations, and what shardctl.yaml excludes. Paths count from `top`."""

    def __init__(self, project: Project, top: Path) -> None:
        self._top = top
        durations = [project.root / file for file in project.settings.durations_files]
        self._named = {relative(file, top) for file in (project.own_waives_file, *durations)}
        self._patterns = []
        for pattern in project.settings.source_exclude:
            from_top = relative(project.root / pattern.lstrip("/"), top)
            self._patterns += [from_top, f"{from_top}/*"]

    def __contains__(self, path: str) -> bool:
        if path in self._named or path.endswith((SETUPS_SUFFIX, DEFAULT_DURATIONS)):
            return True
        if "duration" in path and holds_durations(self._top / path, may_be_empty=True):
            return True
        return any(fnmatch.fnmatchcase(path, pattern) for pattern in self._patterns)
