"""Whether a test exists, by what pytest collected."""

from collections.abc import Iterable
from functools import cached_property

from shardctl.config.project import Project
from shardctl.errors import nearest
from shardctl.suite.existence.files import is_arguments
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.ids import containers, function_of, path_of
from shardctl.suite.mapped_entries import MappedEntries


class CollectedTests:
    """The tests that pytest found on this machine.

    pytest speaks only for the files that it imported. Any other file holds unknown tests, not missing ones,
    so questions about it go to the source tree.
    """

    def __init__(self, project: Project, names: Iterable[str], files: Iterable[str]) -> None:
        """`files` are those that pytest imported."""
        self._tree = source_tree(project)
        self._names = set(names)
        self._mapped = MappedEntries(project, self._names)
        self._imported = set(files)

    def found(self, name: str) -> bool:
        """Whether pytest found this test, or one inside this scope."""
        return name in self._names or name in self._scopes

    def has(self, name: str) -> bool:
        """Whether pytest found it, or a mapped entry that would run it."""
        return self.found(name) or bool(self._mapped.around(name))

    def lacks(self, name: str) -> bool:
        """Whether a test is absent on this machine, as far as can be told without reading any source."""
        if path_of(name) in self._imported:
            return not self.has(name)
        return not is_arguments(name) and not self._tree.has_file(name)

    def missing(self, name: str) -> str | None:
        """Why a test does not exist on this machine, with the nearest names; None if it may."""
        if name in self._names:
            return None
        path = path_of(name)
        if path not in self._imported:
            return self._tree.missing(name)
        if self.has(name):
            return None
        return f"pytest does not collect it.{nearest(name, self._names_by_file.get(path, ()))}"

    def is_certainly_gone(self, name: str) -> bool:
        """Whether a test is absent on every machine. Another may define tests that this one does not."""
        if self.has(name):
            return False
        if self._tree.has_file(name) and path_of(name) not in self._imported:
            return False
        if self.has(function_of(name)):  # only this case of the function is absent
            return self._tree.has_fixed_cases(name)
        return self._tree.missing(name) is not None

    @cached_property
    def _scopes(self) -> set[str]:
        """The functions, classes, files and folders that hold a test."""
        scopes: set[str] = set()
        for function in {function_of(name) for name in self._names}:
            scopes.update(containers(function))
        return scopes

    @cached_property
    def _names_by_file(self) -> dict[str, list[str]]:
        by_file: dict[str, list[str]] = {}
        for name in self._names:
            by_file.setdefault(path_of(name), []).append(name)
        return by_file
