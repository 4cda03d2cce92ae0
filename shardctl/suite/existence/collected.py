"""Whether a test exists, by what pytest collected."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby

from shardctl.errors import nearest
from shardctl.suite.existence.source_tree import SourceTree, is_arguments
from shardctl.suite.ids import containers, function_of, path_of


class Collected:
    """The same questions, answered from what pytest collected."""

    def __init__(self, tree: SourceTree, names: Iterable[str], files: Iterable[str]) -> None:
        """`files` are those that pytest could import: others hold unknown tests, not missing ones."""
        self._tree = tree
        self._fixed: dict[str, bool] = {}
        self._files = set(files)
        self._names = set(names)

    @cached_property
    def _scopes(self) -> set[str]:
        return {scope for function in set(map(function_of, self._names)) for scope in containers(function)}

    @cached_property
    def _by_file(self) -> dict[str, list[str]]:
        return {path: list(names) for path, names in groupby(sorted(self._names, key=path_of), path_of)}

    def has(self, name: str) -> bool:
        return name in self._names or name in self._scopes

    def lacks(self, name: str) -> bool:
        """The quick answer, which reads no source."""
        if path_of(name) in self._files:
            return not self.has(name)
        return not is_arguments(name) and not self._tree.has_file(name)

    def missing(self, name: str) -> str | None:
        path = path_of(name)
        if path not in self._files:
            return None if name in self._names else self._tree.missing(name)
        if not self.lacks(name):
            return None
        return f"pytest does not collect it.{nearest(name, self._by_file.get(path, ()))}"

    def is_certainly_gone(self, name: str) -> bool:
        """On every machine. Another may define or generate tests that this one does not."""
        if self.has(name) or (self._tree.has_file(name) and path_of(name) not in self._files):
            return False
        function = function_of(name)
        if function == name or not self.has(function):
            return self._tree.missing(name) is not None
        if function not in self._fixed:
            self._fixed[function] = self._tree.has_fixed_cases(name)
        return self._fixed[function]
