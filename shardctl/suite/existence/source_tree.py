"""What can be told about a test from its file, without importing anything."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from shardctl.config.project import Project, once_per_project
from shardctl.errors import nearest
from shardctl.files import relative
from shardctl.suite.existence.cases import has_fixed_cases
from shardctl.suite.existence.definitions import certainly_lacks, conditional_tests
from shardctl.suite.existence.gaps import Gaps
from shardctl.suite.existence.plugins import GIVES_CASES, Plugins
from shardctl.suite.ids import containers, function_of, path_of

_DEFINITION = r"\n([ \t]*)(?:(def|async def|class) (\w+)|@[\w.]*parametrize)"
#: Ways in which a function gets cases without a decorator that shows it.
_HIDDEN_CASES = GIVES_CASES + rb"|(?m:^\s*\w+\s*=.*parametrize)"
_SELECTS = rb"pytest_collection_modifyitems|pytest_ignore_collect|collect_ignore"


def is_arguments(name: str) -> bool:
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

    def __init__(self, base: Path, deleted: Iterable[str] = (), pytest_args: Sequence[str] = ()) -> None:
        """`pytest_args` are those of any stage, for the plugins that they load."""
        self._base = base
        self._plugins = Plugins(base, pytest_args)
        self._present = dict.fromkeys(deleted, False)
        self._gone: dict[str, str | None] = {}
        self._hides_cases: dict[str, bool] = {}
        self._outlines: dict[str, dict[str, bool] | None] = {}

    @cached_property
    def gaps(self) -> "Gaps":

        return Gaps(self._base)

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

    def may_be_wide(self, name: str) -> bool:
        """The same, or whether fixtures or hooks could give cases to a function that shows none."""
        path = path_of(name)
        if name.endswith("]") or not self._outline(path):
            return self.is_wide(name)
        if path not in self._hides_cases:
            sources = [self._source(path), *self._plugins.conftests(path)]
            self._hides_cases[path] = any(re.search(_HIDDEN_CASES, source) for source in sources)
        return self._hides_cases[path] or self.is_wide(name)

    def has_selecting_hook(self, path: str) -> bool:
        return any(re.search(_SELECTS, source) for source in self._plugins.conftests(path))

    def has_fixed_cases(self, name: str) -> bool:
        """Whether a test's function has the same cases on every machine."""

        path, *names = function_of(name).split("::")
        if not self._outline(path) or self._plugins.may_make_tests(path):
            return False
        return has_fixed_cases(self._source(path), names, self._plugins.loaded(path) or ())

    def optional_tests(self, name: str) -> Iterator[str]:
        """What a folder or file may hold on some machines only: test files, and tests under a condition."""

        files = [name] if name.endswith(".py") and self._outline(name) is not None else []
        if "::" not in name and (self._base / name).is_dir():
            files = [relative(file, self._base) for file in sorted((self._base / name).rglob("test_*.py"))]
        for path in files:
            yield path
            yield from (f"{path}::{test}" for test in conditional_tests(self._source(path)))

    def _why_gone(self, path: str) -> str | None:
        if self.gaps.may_hide(path):
            return None
        return f"{path} does not exist.{nearest(path, self._neighbours(path))}"

    def missing(self, name: str) -> str | None:
        """Why a test certainly does not exist, with the nearest names; None if it may."""
        path, _, inner = function_of(name).partition("::")
        outline = self._outline(path)
        if outline is None:
            if is_arguments(name):
                return None
            if path not in self._gone:
                self._gone[path] = self._why_gone(path)
            return self._gone[path]
        if path == name or inner in outline or not path.endswith(".py"):
            return None

        if not certainly_lacks(self._source(path), inner.split("::")) or self._plugins.may_make_tests(path):
            return None
        return f"{path} has no {inner}.{nearest(inner, outline)}"

    def _neighbours(self, path: str) -> list[str]:
        folder = next((name for name in containers(path) if (self._base / name).is_dir()), "")
        entries = os.listdir(self._base / folder) if os.path.isdir(self._base / folder) else []
        return [f"{folder}/{entry}".lstrip("/") for entry in entries]


@once_per_project
def source_tree(project: Project) -> SourceTree:
    sections = [project.settings.pytest, *(stage.pytest for stage in project.settings.stages)]
    return SourceTree(project.base, (), [word for section in sections for word in section.args])
