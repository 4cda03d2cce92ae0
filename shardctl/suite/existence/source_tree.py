"""What can be told about a test from its file, without importing anything."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from shardctl.config.project import Project, once_per_project
from shardctl.errors import nearest
from shardctl.suite.existence import cases
from shardctl.suite.existence.definitions import certainly_lacks, conditional_tests
from shardctl.suite.existence.files import SourceFiles, is_arguments
from shardctl.suite.existence.gaps import Gaps
from shardctl.suite.existence.misnomers import Misnomers
from shardctl.suite.existence.outline import Outline, Width, outline_of
from shardctl.suite.existence.plugins import GIVES_CASES, PluginSources
from shardctl.suite.ids import function_of, path_of

#: Ways in which a function gets cases without a decorator that shows it.
_HIDDEN_CASES = GIVES_CASES + rb"|(?m:^\s*\w+\s*=.*parametrize)"
#: Ways in which a conftest drops or reorders tests.
_SELECTS = rb"pytest_collection_modifyitems|pytest_ignore_collect|collect_ignore"


class SourceTree:
    """The test files below one folder. Every doubt counts in favour of the test existing.

    A `name` is that of a test, or of a function, class, file or folder of tests, as waivers write it. A name
    that stands for several tests is called wide.
    """

    def __init__(self, base: Path, deleted: Iterable[str] = (), pytest_args: Sequence[str] = ()) -> None:
        """`pytest_args` are those of any stage, for the plugins that they load."""
        self.gaps = Gaps(base)
        self._files = SourceFiles(base, deleted)
        self._plugins = PluginSources(base, pytest_args)
        self.misnomers = Misnomers(base, self._files, self._plugins, self.gaps)
        # Many tests share a file or a function, so each of these is worked out once.
        self._outlines: dict[str, Outline] = {}
        self._hides_cases: dict[str, bool] = {}
        self._why_file_is_gone: dict[str, str | None] = {}
        self._has_fixed_cases: dict[str, bool] = {}

    def has_file(self, name: str) -> bool:
        return self._files.has(name)

    # Which tests a name stands for.

    def is_wide(self, name: str) -> bool:
        """Whether a name is seen to stand for a folder, a file, a class or a function's cases."""
        if _is_one_case(name):
            return False
        path, _, inner = name.partition("::")
        if not inner:
            return self._files.has(path)
        return self._outline(path).get(inner) is Width.WIDE

    def may_be_wide(self, name: str) -> bool:
        """Whether a name is wide, or fixtures or hooks could give cases to a function that shows none."""
        if _is_one_case(name):
            return False
        path = path_of(name)
        if self._outline(path) and self._may_hide_cases(path):
            return True
        return self.is_wide(name)

    def has_selecting_hook(self, path: str) -> bool:
        """Whether a conftest may drop or reorder this file's tests."""
        return any(re.search(_SELECTS, source) for source in self._plugins.conftests(path))

    def _may_hide_cases(self, path: str) -> bool:
        if path not in self._hides_cases:
            sources = [self._files.read(path), *self._plugins.conftests(path)]
            self._hides_cases[path] = any(re.search(_HIDDEN_CASES, source) for source in sources)
        return self._hides_cases[path]

    def _outline(self, path: str) -> Outline:
        """Empty for whatever is not a Python file of this checkout."""
        if path not in self._outlines:
            self._outlines[path] = outline_of(self._files.read(path)) if self._files.is_module(path) else {}
        return self._outlines[path]

    # What may differ from one machine to the next.

    def has_fixed_cases(self, name: str) -> bool:
        """Whether a test's function has the same cases on every machine."""
        function = function_of(name)
        if function not in self._has_fixed_cases:
            self._has_fixed_cases[function] = self._prove_fixed_cases(function)
        return self._has_fixed_cases[function]

    def _prove_fixed_cases(self, function: str) -> bool:
        path, *names = function.split("::")
        if not self._outline(path) or self._plugins.may_make_tests(path):
            return False
        return cases.has_fixed_cases(self._files.read(path), names, self._plugins.loaded(path) or ())

    def optional_tests(self, name: str) -> Iterator[str]:
        """What a folder or file may hold on some machines only: test files, and tests under a condition."""
        for path in self._modules_under(name):
            yield path
            for test in conditional_tests(self._files.read(path)):
                yield f"{path}::{test}"

    def _modules_under(self, name: str) -> list[str]:
        if "::" in name:
            return []
        if self._files.is_folder(name):
            return self._files.test_modules_in(name)
        if self._files.is_module(name):
            return [name]
        return []

    # What is certainly gone.

    def missing(self, name: str) -> str | None:
        """Why a test certainly does not exist, with the nearest names; None if it may."""
        path, _, inner = function_of(name).partition("::")
        if not self._files.has(path):
            return self._missing_file(path)
        if name == path or not path.endswith(".py"):
            return None
        return self._missing_definition(path, inner)

    def _missing_file(self, path: str) -> str | None:
        if path not in self._why_file_is_gone:
            if is_arguments(path) or self.gaps.may_hide(path):
                why = None
            else:
                why = f"{path} does not exist.{nearest(path, self._files.neighbours(path))}"
            self._why_file_is_gone[path] = why
        return self._why_file_is_gone[path]

    def _missing_definition(self, path: str, inner: str) -> str | None:
        outline = self._outline(path)
        if inner in outline:
            return None
        if not certainly_lacks(self._files.read(path), inner.split("::")):
            return None
        if self._plugins.may_make_tests(path):
            return None
        return f"{path} has no {inner}.{nearest(inner, outline)}"


def _is_one_case(name: str) -> bool:
    return name.endswith("]")


@once_per_project
def source_tree(project: Project) -> SourceTree:
    return source_tree_at(project, project.base)


def source_tree_at(project: Project, folder: Path, deleted: Iterable[str] = ()) -> SourceTree:
    """Below any folder, with the plugins that the project's arguments load."""
    pytest_args = list(project.settings.pytest.args)
    for stage in project.settings.stages:
        pytest_args += stage.pytest.args
    return SourceTree(folder, deleted, pytest_args)
