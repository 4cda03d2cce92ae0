"""Tells a file or folder that holds no test, although it is there.

pytest collects any Python file that it is given, and a plugin can collect any file at all. So a file holds
no test only if neither its name nor its text suggests one, and nothing here could widen pytest's rules.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from shardctl.files import relative
from shardctl.suite.existence.files import SourceFiles
from shardctl.suite.existence.gaps import Gaps
from shardctl.suite.existence.plugins import PluginSources

_TOOL_FOLDERS = {".git", ".shardctl", ".pytest_cache", "__pycache__"}
#: The word, but not in pytest, conftest, runtest or latest.
_TEST = r"(?i)(?<!py)(?<!conf)(?<!run)(?<!la)test"
#: A larger folder, or a larger file, is not searched, and so may hold tests.
_MAX_FILES = 2000
_MAX_BYTES = 2**20


def tool_folder_in(path: str) -> str | None:
    """The folder in a path in which a tool keeps its own files, and never a test."""
    return next((part for part in path.split("/") if part in _TOOL_FOLDERS), None)


class Contents:
    """Paths count from the folder `base`."""

    def __init__(self, base: Path, files: SourceFiles, plugins: PluginSources, gaps: Gaps) -> None:
        self._base = base
        self._files = files
        self._plugins = plugins
        self._gaps = gaps

    def may_hold_tests(self, path: str) -> bool:
        """The cheapest signs come first, since nearly every path has a test's name in it or below it."""
        files: list[str] = []
        for file in self._files_at(path):
            if _is_named_like_tests(file) or len(files) >= _MAX_FILES:
                return True
            files.append(file)
        if self._files.is_folder(path) and self._may_lack_files(path):
            return True
        return any(map(self._reads_like_tests, files)) or any(map(self._plugins.may_collect, files))

    def _files_at(self, path: str) -> Iterator[str]:
        if not self._files.is_folder(path):
            yield path
        for folder, subfolders, names in os.walk(self._base / path, followlinks=True):
            subfolders[:] = [name for name in subfolders if name not in _TOOL_FOLDERS]
            prefix = relative(folder, self._base)
            yield from filter(self._files.has, (f"{prefix}/{name}" for name in names))

    def _may_lack_files(self, folder: str) -> bool:
        """Whether this checkout is incomplete there, or a build could put tests there that git ignores."""
        return self._gaps.may_hide(folder) or self._gaps.may_hide(f"{folder}/test_generated.py")

    def _reads_like_tests(self, path: str) -> bool:
        file = self._base / path
        if not file.is_file():
            return False
        if file.stat().st_size > _MAX_BYTES:
            return True
        text = self._files.read(path).decode(errors="replace")
        if ">>>" in text:  # a doctest
            return True
        is_module = path.endswith(".py") and posixpath.basename(path) != "conftest.py"
        return is_module and ("import *" in text or bool(re.search(_TEST, text)))


def _is_named_like_tests(path: str) -> bool:
    name = posixpath.basename(path)
    if name.startswith("."):
        return False
    return name.endswith(".ipynb") or bool(re.search(_TEST, name))
