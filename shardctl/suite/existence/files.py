"""Which of the paths that tests are named by are in this checkout."""

import os
from collections.abc import Iterable
from pathlib import Path

from shardctl.files import relative
from shardctl.suite.ids import containers, path_of


def is_arguments(name: str) -> bool:
    """Whether a name is several paths, or a path with options, and so cannot be looked up on disk.

    Such an entry is meant for a pytest run of its own, in a folder that is unknown here.
    """
    words = path_of(name).split()
    if len(words) < 2:
        return False
    first, second = words[:2]
    return "/" in first or first.endswith(".py") or second.startswith("-")


class SourceFiles:
    """The files below one folder. All paths count from that folder."""

    def __init__(self, base: Path, deleted: Iterable[str] = ()) -> None:
        """The `deleted` paths count as absent, even if they are still on disk."""
        self._base = base
        self._is_present = dict.fromkeys(deleted, False)

    def has(self, name: str) -> bool:
        """Whether the file or folder in a test's name is here."""
        path = path_of(name)
        if path not in self._is_present:
            self._is_present[path] = os.path.exists(self._on_disk(path))
        return self._is_present[path]

    def is_module(self, path: str) -> bool:
        return path.endswith(".py") and self.has(path) and os.path.isfile(self._on_disk(path))

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self._on_disk(path))

    def read(self, path: str) -> bytes:
        with open(self._on_disk(path), "rb") as stream:
            return stream.read()

    def test_modules_in(self, folder: str) -> list[str]:
        """The files at any depth that are named as test modules usually are."""
        files = sorted((self._base / folder).rglob("test_*.py"))
        return [relative(file, self._base) for file in files]

    def neighbours(self, path: str) -> list[str]:
        """What is in the nearest folder above a path that is not here."""
        folder = next(filter(self.is_folder, containers(path)), "")
        if not self.is_folder(folder):
            return []
        return [f"{folder}/{entry}".lstrip("/") for entry in os.listdir(self._on_disk(folder))]

    def _on_disk(self, path: str) -> str:
        return os.path.join(self._base, path)
