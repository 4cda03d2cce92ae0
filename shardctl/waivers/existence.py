"""What can be told about a test from its file, without importing anything."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from pathlib import Path

from shardctl.errors import nearest
from shardctl.ids import containers, function_of, path_of
from shardctl.project import Project

_DEFINITION = r"\n([ \t]*)(?:(def|async def|class) (\w+)|@[\w.]*parametrize)"


def _is_arguments(name: str) -> bool:
    """Several paths, or a path and options: for a pytest run of its own, in an unknown folder."""
    words = path_of(name).split()
    return len(words) > 1 and ("/" in words[0] or words[0].endswith(".py") or words[1].startswith("-"))


def _outline(source: str) -> dict[str, bool]:
    """`Class::function` for each definition, and whether it visibly stands for several tests."""
    found: dict[str, bool] = {}
    open_classes: list[tuple[int, str, bool]] = []
    marked = False
    for indent, kind, name in re.findall(_DEFINITION, "\n" + source):
        if not kind:
            marked = True
            continue
        while open_classes and open_classes[-1][0] >= len(indent):
            open_classes.pop()
        if open_classes:
            name, marked = f"{open_classes[-1][1]}::{name}", marked or open_classes[-1][2]
        elif indent:
            marked = False
            continue
        if kind == "class":
            open_classes.append((len(indent), name, marked))
        found[name], marked = marked or kind == "class", False
    return found


class SourceTree:
    """The test files below one folder. Every doubt counts in favour of the test existing."""

    def __init__(self, base: Path, deleted: Iterable[str] = ()) -> None:
        self._base = base
        self._present = dict.fromkeys(deleted, False)
        self._gone: dict[str, str] = {}
        self._outlines: dict[str, dict[str, bool] | None] = {}

    def _source(self, path: str) -> bytes:
        with open(os.path.join(self._base, path), "rb") as stream:
            return stream.read()

    def _outline(self, path: str) -> dict[str, bool] | None:
        if path not in self._outlines:
            if not self.has_file(path):
                self._outlines[path] = None
            elif path.endswith(".py") and os.path.isfile(os.path.join(self._base, path)):
                self._outlines[path] = _outline(self._source(path).decode("utf-8-sig", "replace"))
            else:
                self._outlines[path] = {}
        return self._outlines[path]

    def has_file(self, name: str) -> bool:
        path = path_of(name)
        if path not in self._present:
            self._present[path] = os.path.exists(os.path.join(self._base, path))
        return self._present[path]

    def is_wide(self, name: str) -> bool:
        """Whether a name is seen to stand for a folder, a file, a class or a function's cases."""
        path, _, inner = name.partition("::")
        outline = None if name.endswith("]") else self._outline(path)
        return outline is not None and (not inner or outline.get(inner, False))

    def missing(self, name: str) -> str | None:
        """Why a test certainly does not exist, with the nearest names; None if it may."""
        path, _, inner = function_of(name).partition("::")
        outline = self._outline(path)
        if outline is None:
            if _is_arguments(name):
                return None
            if path not in self._gone:
                self._gone[path] = f"{path} does not exist.{nearest(path, self._neighbours(path))}"
            return self._gone[path]
        if path == name or inner in outline or not path.endswith(".py"):
            return None
        from shardctl.waivers.definitions import certainly_lacks

        if not certainly_lacks(self._source(path), inner.split("::")) or self._conftest_makes_tests(path):
            return None
        return f"{path} has no {inner}.{nearest(inner, outline)}"

    def _neighbours(self, path: str) -> list[str]:
        folder = next((name for name in containers(path) if (self._base / name).is_dir()), "")
        entries = os.listdir(self._base / folder) if os.path.isdir(self._base / folder) else []
        return [f"{folder}/{entry}".lstrip("/") for entry in entries]

    def _conftest_makes_tests(self, path: str) -> bool:
        folders = [*containers(path), "."][1:]
        conftests = [f"{folder}/conftest.py" for folder in folders if self.has_file(f"{folder}/conftest.py")]
        hooks = rb"pytest_pycollect_make|pytest_collect_file|pytest_collectstart"
        return any(re.search(hooks, self._source(conftest)) for conftest in conftests)


def source_tree(project: Project) -> SourceTree:
    return project.once("source tree", lambda: SourceTree(project.base))


class Collected:
    """The same questions, answered from what pytest collected."""

    def __init__(self, base: Path, names: Iterable[str], files: Iterable[str]) -> None:
        """`files` are those that pytest could import: others hold unknown tests, not missing ones."""
        self._tree = SourceTree(base)
        self._files = set(files)
        self._names = set(names)

    @cached_property
    def _scopes(self) -> set[str]:
        return {scope for function in set(map(function_of, self._names)) for scope in containers(function)}

    @cached_property
    def _by_file(self) -> dict[str, list[str]]:
        return {path: list(names) for path, names in groupby(sorted(self._names, key=path_of), path_of)}

    def lacks(self, name: str) -> bool:
        """The quick answer, which reads no source."""
        if path_of(name) in self._files:
            return name not in self._names and name not in self._scopes
        return not _is_arguments(name) and not self._tree.has_file(name)

    def missing(self, name: str) -> str | None:
        path = path_of(name)
        if path not in self._files:
            return None if name in self._names else self._tree.missing(name)
        if not self.lacks(name):
            return None
        return f"pytest does not collect it.{nearest(name, self._by_file.get(path, ()))}"
