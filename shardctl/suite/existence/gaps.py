"""Tells a file that is gone from one that only this checkout lacks."""

import os
from pathlib import Path

from shardctl.checkout.git import GitFailed, WorkTree
from shardctl.files import relative
from shardctl.suite.ids import containers


class _Repository:
    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._absent = tree.not_checked_out()
        self._incomplete = {folder for path in self._absent for folder in containers(path)}

    def may_hide(self, file: Path) -> bool:
        path = relative(file, self._tree.top)
        if path in self._incomplete or not self._absent.isdisjoint(containers(path)):
            return True
        return not file.exists() and self._tree.ignores(path)  # a build makes it


class Gaps:
    """Submodules that are not initialised, sparse checkouts, generated files and broken links."""

    def __init__(self, base: Path) -> None:
        self._base = base
        self._repositories: dict[Path, _Repository | None] = {}

    def _repository(self, top: Path) -> _Repository | None:
        if top not in self._repositories:
            try:
                self._repositories[top] = _Repository(WorkTree(top))
            except GitFailed:
                self._repositories[top] = None
        return self._repositories[top]

    def may_hide(self, path: str) -> bool:
        """Whether a complete checkout may have this path or, if it is a folder, more files in it."""
        file = Path(os.path.normpath(self._base / path))
        nearest = next(place for place in (file, *file.parents) if os.path.lexists(place))
        if not nearest.exists() or not self._base.is_dir():
            return True
        top = next((place for place in (nearest, *nearest.parents) if os.path.exists(place / ".git")), None)
        if top is None:  # an archive has an empty folder for each submodule
            return nearest != self._base and nearest.is_dir() and not os.listdir(nearest)
        repository = self._repository(top)
        return repository is None or repository.may_hide(file)
