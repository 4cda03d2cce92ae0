"""Tells a file that is gone from one that only this checkout lacks."""

import os
from pathlib import Path

from shardctl.checkout.git import GitFailed, WorkTree
from shardctl.files import relative
from shardctl.suite.ids import containers


class Gaps:
    """Submodules that are not initialised, sparse checkouts, generated files and broken links."""

    def __init__(self, base: Path) -> None:
        self._base = base
        #: By the top of each work tree, since a submodule has its own. None where git fails.
        self._work_trees: dict[Path, _WorkTreeGaps | None] = {}

    def may_hide(self, path: str) -> bool:
        """Whether a complete checkout may have this path or, if it is a folder, more files in it."""
        file = Path(os.path.normpath(self._base / path))
        deepest = _deepest_on_disk(file)
        is_broken_link = not deepest.exists()
        if is_broken_link or not self._base.is_dir():
            return True
        top = _top_of_work_tree(deepest)
        if top is None:  # an archive has an empty folder for each submodule
            return deepest != self._base and _is_empty_folder(deepest)
        gaps = self._gaps_in(top)
        return gaps is None or gaps.may_hide(file)

    def _gaps_in(self, top: Path) -> "_WorkTreeGaps | None":
        if top not in self._work_trees:
            try:
                self._work_trees[top] = _WorkTreeGaps(WorkTree(top))
            except GitFailed:
                self._work_trees[top] = None
        return self._work_trees[top]


class _WorkTreeGaps:
    """What git knows to be left out of one work tree."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._left_out = tree.not_checked_out()
        #: Those paths, and the folders above them.
        self._incomplete: set[str] = set()
        for path in self._left_out:
            self._incomplete.update(containers(path))

    def may_hide(self, file: Path) -> bool:
        path = relative(file, self._tree.top)
        is_inside_a_gap = any(folder in self._left_out for folder in containers(path))
        if is_inside_a_gap or path in self._incomplete:
            return True
        return not os.path.exists(file) and self._tree.ignores(path)  # a build makes it


def _deepest_on_disk(file: Path) -> Path:
    """The file itself or, if it is absent, the nearest of its parents that is there."""
    return next(place for place in (file, *file.parents) if os.path.lexists(place))


def _top_of_work_tree(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        if os.path.exists(folder / ".git"):
            return folder
    return None


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not os.listdir(path)
