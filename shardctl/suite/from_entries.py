"""The suite of a list that was written by hand, or printed by pytest. It tells only its entries' names."""

import re
from collections.abc import Collection
from pathlib import Path

from shardctl.suite.asking import CannotAsk, spell_out
from shardctl.suite.collection import Collector
from shardctl.suite.entries import no_match, wanted_entries
from shardctl.suite.existence.files import SourceFiles
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.from_list import Guessing, ListResolver
from shardctl.suite.ids import containers, path_of, rebase
from shardctl.suite.marker_names import RESOURCE, TOGETHER
from shardctl.suite.ordering_plugins import plugin_that_may_order
from shardctl.suite.pytest_args import filters, narrows, with_files_read
from shardctl.suite.testlist import TestList
from shardctl.suite.tests import Suite, Test

#: These markers decide whether a split will do, and the order in which a shard runs.
_BINDS_OR_POOLS = f"{TOGETHER}|{RESOURCE}".encode()


class EntriesResolver(ListResolver):
    def __init__(
        self,
        test_list: TestList,
        collector: Collector,
        guessing: Guessing,
        *,
        tags: Collection[str],
        needs_markers: bool,
        heeds_paths: bool,
    ) -> None:
        """
        tags: the platform tags that choose among the entries.
        needs_markers: whether the algorithm reads the tests' markers, which only pytest can tell.
        heeds_paths: whether paths among pytest's arguments narrow the list. An existing command's do not.
        """
        super().__init__(test_list, collector, guessing)
        self._needs_markers = needs_markers
        self._heeds_paths = heeds_paths
        self._tree = source_tree(self._pytest.project)
        self._entries = wanted_entries(self._pytest.project, test_list, tags)
        self._origins = self._find_origins()

    @property
    def can_ask(self) -> bool:
        has_any_file = bool(self._origins)
        return super().can_ask and has_any_file

    def suite(self) -> Suite:
        suite = Suite(self._tests())
        deselecting = self._deselecting_args()
        if not self.can_ask:
            if not deselecting:
                return suite
            return suite.with_note(
                f"assumed that {' '.join(deselecting)} deselects nothing in {self._list.name}."
            )
        self._refuse_dead(suite)
        if self._pytest.list_option and not self._list.printed:
            suite = self._spelled_out(suite)
        if deselecting or self._needs_markers or self._names_scopes(suite) or self._masked(suite):
            return self._ask(suite, suite.tests, "which tests the list stands for")
        return self._ask_if_in_doubt(suite, self._acting_args())

    def _find_origins(self) -> dict[str, Path]:
        """For each entry's path that is on this machine, the folder that it counts from."""
        base, rootdir = self._pytest.project.base, self._pytest.config.rootdir
        likeliest_first = [base, rootdir]
        if self._list.printed:
            likeliest_first.reverse()
        origins: dict[str, Path] = {}
        for path in set(map(path_of, self._entries)):
            for folder in likeliest_first:
                if self._tree.has_file(rebase(path, folder, base)):
                    origins[path] = folder
                    break
        return origins

    def _tests(self) -> list[Test]:
        """A test's name counts from the project's base folder, and its id from pytest's rootdir."""
        base, rootdir = self._pytest.project.base, self._pytest.config.rootdir
        if rootdir == base:
            return [Test(text, text, entry=entry) for text, entry in self._entries.items()]
        entries_are_ids = self._pytest.list_option or self._list.printed
        tests = []
        for text, entry in self._entries.items():
            test_id = name = text
            if origin := self._origins.get(path_of(text)):
                name = rebase(text, origin, base)
                if not entries_are_ids:
                    test_id = rebase(text, origin, rootdir)
            tests.append(Test(test_id, name, entry=entry))
        return tests

    def _acting_args(self) -> list[str]:
        """The arguments that still act on the list. A printed list has met the configured ones."""
        pytest = self._pytest
        if self._list.printed:
            return with_files_read(pytest.cwd, pytest.typed_args)
        return with_files_read(pytest.cwd, pytest.all_args())

    def _deselecting_args(self) -> list[str]:
        if self._heeds_paths and narrows(self._pytest.cwd, self._pytest.typed_args):
            return list(self._pytest.typed_args)
        return filters(self._acting_args())

    def _refuse_dead(self, suite: Suite) -> None:
        if self._list.printed:
            return
        tree = self._tree
        dead = {test.entry: test.name for test in suite.tests if test.entry and tree.missing(test.name)}
        if dead:
            raise no_match(self._list.name, dead, lambda name: f" {tree.missing(name)}")

    def _spelled_out(self, suite: Suite) -> Suite:
        """A conftest matches ids exactly, so an entry that may stand for several must give way to them."""
        wide = [test for test in suite.tests if self._tree.may_be_wide(test.name)]
        if not wide:
            return suite
        try:
            return spell_out(self._collector, self._list.name, suite, wide)
        except CannotAsk:
            if self._names_scopes(suite):
                raise
        return suite.with_note("pytest cannot collect here, so each entry was taken for one test.")

    def _names_scopes(self, suite: Suite) -> bool:
        """Whether an entry visibly stands for a folder, a file, a class or a function's cases."""
        return not self._list.printed and any(self._tree.is_wide(test.name) for test in suite.tests)

    def _doubt(self, suite: Suite, args: list[str]) -> str | None:
        if option := super()._doubt(suite, args):
            return option
        names = [test.name for test in suite.tests]
        paths = set(map(path_of, names))
        texts = self._texts_around(paths)
        if any(re.search(_BINDS_OR_POOLS, text) for text in texts):
            return "a marker of shardctl's"
        if self._list.printed:  # its ids have been through the hooks and the fixtures
            return None
        if any(map(self._tree.has_selecting_hook, paths)):
            return "a conftest's hook"
        if any(map(self._tree.may_be_wide, names)):
            return "a fixture's parameter"
        return plugin_that_may_order(self._pytest, texts)

    def _texts_around(self, paths: Collection[str]) -> list[bytes]:
        """Those of the test files, and of the conftests above them."""
        files = SourceFiles(self._pytest.project.base)
        conftests = {f"{folder}/conftest.py" for path in paths for folder in containers(path)}
        return [files.read(path) for path in {*paths, *conftests, "conftest.py"} if files.is_module(path)]
