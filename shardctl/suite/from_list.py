"""Turns a test list into a suite, and asks pytest only what the list cannot tell.

Collecting can take minutes, or need a GPU. So a list is taken at its word, unless something here could make
pytest see other tests: a filter, an entry that stands for many tests, a conftest's hook, a masked secret.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, count, some
from shardctl.masking import MASK
from shardctl.suite.asking import WAYS_OUT, CannotAsk, ask_pytest
from shardctl.suite.collection import Collector
from shardctl.suite.entries import no_match, wanted_entries
from shardctl.suite.existence.source_tree import SourceTree, source_tree
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import path_of, rebase
from shardctl.suite.invocation import Invocation
from shardctl.suite.pytest_args import filters, narrows, shaping, with_files_read
from shardctl.suite.testlist import TestList
from shardctl.suite.tests import Suite, Test

#: So many of a collected list's tests tell whether its files are on this machine.
_SAMPLE = 100


class Guessing(Enum):
    """When a list's entries may be taken for plain functions, without asking pytest."""

    #: --assume-functions.
    ALWAYS = auto()
    IF_FILES_ARE_ABSENT = auto()
    #: A launcher acts on the answer.
    NEVER = auto()


def is_here(project: Project, collected: Suite) -> bool:
    """Whether this machine has a collected list's files, and so the configuration that goes with them."""
    return any(source_tree(project).has_file(test.name) for test in collected.tests[:_SAMPLE])


@dataclass(frozen=True)
class ListResolver:
    test_list: TestList
    collector: Collector
    #: The platform tags that choose among the entries.
    tags: Collection[str]
    guessing: Guessing
    #: Whether paths among pytest's arguments may narrow the list. An existing command's are another host's.
    heeds_paths: bool

    def suite(self, needs_markers: bool) -> Suite:
        """With `needs_markers`, pytest is always asked about a list that does not record them."""
        if self.test_list.collected:
            return self._checked_collection(self.test_list.collected)
        return self._checked_entries(Suite(self._tests_of_entries()), needs_markers)

    @property
    def can_ask(self) -> bool:
        return self.guessing is not Guessing.ALWAYS and self._has_files

    def with_forms(self, suite: Suite, unknown: list[Test]) -> Suite:
        """The suite once pytest has told these tests' printed forms."""
        return self._ask(suite, unknown, "because tests with equal durations are ordered by their item class")

    def notes_on_guessing(self, unknown: list[Test]) -> list[str]:
        """For when pytest cannot be asked for these tests' forms. Refuses where no guess will do."""
        if not unknown or self.guessing is Guessing.ALWAYS:
            return []
        files = some(dict.fromkeys(path_of(test.name) for test in unknown), 3)
        cause = f"the shard depends on the item class of {count(len(unknown), 'test')} with equal durations"
        if self.guessing is Guessing.NEVER:
            raise ShardctlError(
                f"{cause}, and {files} cannot be found on this machine. "
                f"A launcher acts on this answer, so it must not be a guess. {WAYS_OUT}"
            )
        return [f"{cause}. {files} cannot be found here, so they were taken as plain functions."]

    @property
    def _pytest(self) -> Invocation:
        return self.collector.pytest

    @property
    def _tree(self) -> SourceTree:
        return source_tree(self._pytest.project)

    def _ask(self, suite: Suite, about: Iterable[Test], why: str) -> Suite:
        return ask_pytest(self.collector, self.test_list.name, suite, about, why)

    def _masked(self, suite: Suite) -> list[Test]:
        """pytest-split sees these ids with their secrets, which only pytest can tell."""
        if not self._pytest.project.secrets.names:
            return []
        return [test for test in suite.tests if MASK in test.id]

    # A list that `shardctl collect` wrote.

    def _checked_collection(self, suite: Suite) -> Suite:
        name, pytest = self.test_list.name, self._pytest
        if suite.files is None:
            suite = suite.with_note(f"{name} was edited or cut short, so only the tests left in it count.")
        if self.guessing is Guessing.ALWAYS or not is_here(pytest.project, suite):
            return suite
        if shaping(suite.addopts or []) != shaping(with_files_read(pytest.cwd, pytest.setup.addopts)):
            raise ShardctlError(
                f"pytest's addopts have changed since {name} was collected. Collect it again."
            )
        added = [*pytest.environment_args, *pytest.typed_args[len(self.test_list.args) :]]
        if filters(added):
            return self._ask(suite, suite.tests, f"what {' '.join(filters(added))} selects")
        if masked := self._masked(suite):
            return self._ask(suite, masked, "for the ids that hold a secret")
        return self._ask_if_in_doubt(suite, added)

    # A list that was written by hand, or printed by pytest.

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return wanted_entries(self._pytest.project, self.test_list, self.tags)

    @cached_property
    def _origins(self) -> dict[str, Path]:
        """For each entry's path that is on this machine, the folder that it counts from."""
        base, rootdir = self._pytest.project.base, self._pytest.setup.rootdir
        likeliest_first = [base, rootdir]
        if self.test_list.printed:
            likeliest_first.reverse()
        origins: dict[str, Path] = {}
        for path in set(map(path_of, self._entries)):
            for folder in likeliest_first:
                if self._tree.has_file(rebase(path, folder, base)):
                    origins[path] = folder
                    break
        return origins

    @property
    def _has_files(self) -> bool:
        return bool(self.test_list.collected or self._origins)

    def _tests_of_entries(self) -> list[Test]:
        """A test's name counts from the project's base folder, and its id from pytest's rootdir."""
        base, rootdir = self._pytest.project.base, self._pytest.setup.rootdir
        if rootdir == base:
            return [Test(text, text, entry=entry) for text, entry in self._entries.items()]
        entries_are_ids = self._pytest.list_option or self.test_list.printed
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
        if self.test_list.printed:
            return with_files_read(pytest.cwd, pytest.typed_args)
        return with_files_read(pytest.cwd, [*pytest.implied_args(), *pytest.args])

    def _deselecting_args(self) -> list[str]:
        if self.heeds_paths and narrows(self._pytest.cwd, self._pytest.typed_args):
            return list(self._pytest.typed_args)
        return filters(self._acting_args())

    def _checked_entries(self, suite: Suite, needs_markers: bool) -> Suite:
        deselecting = self._deselecting_args()
        if not self.can_ask:
            if not deselecting:
                return suite
            return suite.with_note(
                f"assumed that {' '.join(deselecting)} deselects nothing in {self.test_list.name}."
            )
        self._refuse_dead(suite)
        if deselecting or needs_markers or self._names_scopes(suite) or self._masked(suite):
            return self._ask(suite, suite.tests, "which tests the list stands for")
        return self._ask_if_in_doubt(suite, self._acting_args())

    def _refuse_dead(self, suite: Suite) -> None:
        if self.test_list.printed:
            return
        tree = self._tree
        dead = {test.entry: test.name for test in suite.tests if test.entry and tree.missing(test.name)}
        if dead:
            raise no_match(self.test_list.name, dead, lambda name: f" {tree.missing(name)}")

    def _names_scopes(self, suite: Suite) -> bool:
        """Whether an entry visibly stands for a folder, a file, a class or a function's cases."""
        tree = self._tree
        return not self.test_list.printed and any(tree.is_wide(test.name) for test in suite.tests)

    # What may change either kind of list, and need not.

    def _doubt(self, suite: Suite, args: list[str]) -> str | None:
        """What may drop or add tests here. A conftest with its own list option follows the list."""
        if self._pytest.list_option:
            return None
        for argument in shaping(args):
            if argument.option:
                return argument.option
        if self.test_list.printed:
            return None
        tree, names = self._tree, [test.name for test in suite.tests]
        if any(map(tree.has_selecting_hook, set(map(path_of, names)))):
            return "a conftest's hook"
        if any(map(tree.may_be_wide, names)):
            return "a fixture's parameter"
        return None

    def _ask_if_in_doubt(self, suite: Suite, args: list[str]) -> Suite:
        doubt = self._doubt(suite, args)
        if doubt is None:
            return suite
        try:
            return self._ask(suite, suite.tests, f"what {doubt} does to the list")
        except CannotAsk:
            return suite.with_note(
                f"pytest cannot collect here, so {doubt} was taken to change nothing in the list."
            )
