"""Turns a test list into a suite, and asks pytest only what the list cannot tell.

Collecting can take minutes, or need a GPU. So a list is taken at its word, unless something here could make
pytest see other tests: a filter, an entry that stands for many tests, a conftest's hook, a masked secret.

This holds what goes for every list. `from_collected` and `from_entries` hold the rules for the two kinds.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from enum import Enum, auto

from shardctl.errors import ShardctlError, count, some
from shardctl.masking import MASK
from shardctl.suite.asking import WAYS_OUT, CannotAsk, ask_pytest
from shardctl.suite.collection import Collector
from shardctl.suite.ids import path_of
from shardctl.suite.pytest_args import shaping
from shardctl.suite.testlist import TestList
from shardctl.suite.tests import Suite, Test


class Guessing(Enum):
    """When a list's entries may be taken for plain functions, without asking pytest."""

    #: --assume-functions.
    ALWAYS = auto()
    IF_FILES_ARE_ABSENT = auto()
    #: A launcher acts on the answer.
    NEVER = auto()


class ListResolver(ABC):
    def __init__(self, test_list: TestList, collector: Collector, guessing: Guessing) -> None:
        self._list = test_list
        self._collector = collector
        self._guessing = guessing
        self._pytest = collector.pytest

    @abstractmethod
    def suite(self) -> Suite:
        """The tests that pytest-split would get, if pytest ran with this list."""

    @property
    def can_ask(self) -> bool:
        """Whether pytest may be asked about the list's tests."""
        return self._guessing is not Guessing.ALWAYS

    def with_forms(self, suite: Suite, unknown: list[Test]) -> Suite:
        """The suite once pytest has told these tests' printed forms."""
        return self._ask(suite, unknown, "because tests with equal durations are ordered by their item class")

    def notes_on_guessing(self, unknown: list[Test]) -> list[str]:
        """For when pytest cannot be asked for these tests' forms. Refuses where no guess will do."""
        if not unknown or self._guessing is Guessing.ALWAYS:
            return []
        files = some(dict.fromkeys(path_of(test.name) for test in unknown), 3)
        cause = f"the shard depends on the item class of {count(len(unknown), 'test')} with equal durations"
        if self._guessing is Guessing.NEVER:
            raise ShardctlError(
                f"{cause}, and {files} cannot be found on this machine. "
                f"A launcher acts on this answer, so it must not be a guess. {WAYS_OUT}"
            )
        return [f"{cause}. {files} cannot be found here, so they were taken as plain functions."]

    def _ask(self, suite: Suite, about: Iterable[Test], why: str) -> Suite:
        return ask_pytest(self._collector, self._list.name, suite, about, why)

    def _masked(self, suite: Suite) -> list[Test]:
        """pytest-split sees these ids with their secrets, which only pytest can tell."""
        if not self._pytest.project.secrets.names:
            return []
        return [test for test in suite.tests if MASK in test.id]

    def _doubt(self, suite: Suite, args: list[str]) -> str | None:
        """The name of something that may drop or add tests, and need not."""
        for argument in shaping(args):
            if argument.option:
                return argument.option
        return None

    def _ask_if_in_doubt(self, suite: Suite, args: list[str]) -> Suite:
        """A mere doubt is no reason to refuse where pytest cannot collect."""
        if self._pytest.list_option:  # such a conftest follows the list
            return suite
        doubt = self._doubt(suite, args)
        if doubt is None:
            return suite
        try:
            return self._ask(suite, suite.tests, f"what {doubt} does to the list")
        except CannotAsk:
            return suite.with_note(
                f"pytest cannot collect here, so {doubt} was taken to change nothing in the list."
            )
