"""Whether a waiver can match a test. `waive` refuses one that cannot, and `check` reports it."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.files import read_text, relative
from shardctl.suite.existence.collected import CollectedTests
from shardctl.suite.existence.source_tree import source_tree_at
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import path_of
from shardctl.suite.mapped_entries import inner_name


class Miss(NamedTuple):
    why: str
    #: Its test may once have been there. Otherwise the waiver is written so that it can match nothing.
    is_gone: bool


class Targets:
    """Every doubt counts for the waiver."""

    def __init__(
        self, project: Project, deleted: Collection[str] = (), collected: CollectedTests | None = None
    ) -> None:
        """The `deleted` paths count from the project's base. With `collected`, pytest has the last word."""
        self._project = project
        self._collected = collected
        self._tree = source_tree_at(project, project.base, deleted)
        #: The folders that a mapped entry's own pytest may run in: the base, and each above it to the root.
        self._inner_trees = [self._tree]
        for folder in project.base.parents:
            if project.settings.entries and folder.is_relative_to(project.root):
                moved = [relative(project.base / path, folder) for path in deleted]
                self._inner_trees.append(source_tree_at(project, folder, moved))

    def miss(self, waiver: Entry) -> Miss | None:
        """None if the waiver may match a test."""
        name = self._project.test_name(waiver.test)
        if self._collected and self._collected.found(name):
            return None
        if self._project.is_mapped(waiver.test):
            why_gone = self._why_mapped_is_gone(waiver.test, name)
        elif why := self._tree.misnomers.why_no_test(name):
            return Miss(why, is_gone=False)
        else:
            why_gone = self._why_gone(name)
        if why_gone:
            return Miss(why_gone, is_gone=True)
        return None

    def _why_gone(self, name: str) -> str | None:
        if self._collected:
            return self._collected.missing(name)
        return self._tree.missing(name)

    def _why_mapped_is_gone(self, entry: str, name: str) -> str | None:
        """A test or a path may lie inside another entry, where only that entry's own pytest collects it."""
        inner = inner_name(self._project, entry)
        if inner is None or not (self._is_path(path_of(inner)) or self._is_in_no_list(inner)):
            return self._why_gone(name)
        return self._tree.missing(name) or self._why_inner_is_gone(inner)

    def _is_path(self, text: str) -> bool:
        """An entry may as well be a mere label, which its test makes sense of."""
        return text.endswith(".py") or any(tree.has_file(text) for tree in self._inner_trees)

    def _is_in_no_list(self, entry: str) -> bool:
        """A conftest makes the cases of mapped entries from its list, so a label that none has is no case."""
        texts = self._texts_of_lists
        as_word = re.compile(rf"{re.escape(entry)}(?![\w.-])")
        return bool(texts) and not any(map(as_word.search, texts))

    @cached_property
    def _texts_of_lists(self) -> list[str]:
        """Those of the stages' lists and test-db files, if a conftest applies them and all are here."""
        project = self._project
        if not project.settings.pytest.list_option:
            return []
        names = {
            stage.test_db.file if stage.test_db else stage.test_list for stage in project.settings.stages
        }
        files = [project.root / name for name in names if name]
        if not all(file.is_file() for file in files):
            return []
        return list(map(read_text, files))

    def _why_inner_is_gone(self, inner: str) -> str | None:
        """None unless it is gone from every folder that it could count from."""
        top_folder = path_of(inner).partition("/")[0]
        whys = [tree.missing(inner) for tree in self._inner_trees if tree.has_file(top_folder)]
        if whys and all(whys):
            return whys[0]
        return None
