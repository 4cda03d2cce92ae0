"""The list and the waivers that a command gives to a project's own conftest.

Both are written so that its simple parser reads them as shardctl means them. What that parser cannot be told
is left to the plugin, and is refused where there is none.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

from shardctl.config.stage_names import StageNames
from shardctl.errors import ShardctlError, some
from shardctl.files import relative
from shardctl.sharding.split import Split
from shardctl.suite import simple_lines
from shardctl.suite.entries import wanted_entries
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.from_list import Guessing
from shardctl.suite.grammar import Entry, format_entry
from shardctl.suite.ids import containers
from shardctl.suite.pytest_args import take_options
from shardctl.suite.tests import Test
from shardctl.waivers.conftest_file import ExactWaiver, WrittenFrom, conftest_text, exact_waivers
from shardctl.waivers.inner import InnerWaivers
from shardctl.waivers.matching import Waivers, waivers_of

_NEEDS_PLUGIN = "That needs shardctl's plugin, which --no-guard leaves out."


class _ExistingList(Enum):
    """The list that an existing command gives to the conftest."""

    NONE = auto()
    #: The conftest reads it as it is meant, or the plugin has a list of its own.
    FIT = auto()
    #: It is written anew.
    UNFIT = auto()
    #: On another host, so it cannot be written anew.
    ELSEWHERE = auto()


class ConftestFiles:
    """Writes the files of one split, and gives the options that name them."""

    def __init__(self, split: Split, has_plugin: bool) -> None:
        self._split = split
        self._has_plugin = has_plugin
        self._project = split.options.project
        self._pytest = split.options.pytest
        self._destination = split.options.destination
        existing = split.options.existing
        self._existing_args = existing.args if existing else ()

    def list_options(self) -> list[str]:
        """For all shards. The plugin gets the list too, since the conftest's lacks the markers."""
        self._refuse_wide_entries()
        existing = self._existing_list()
        if existing is _ExistingList.ELSEWHERE:
            self._refuse_scopes()
        if existing in (_ExistingList.FIT, _ExistingList.ELSEWHERE):
            return []
        options = [self._list_option(self._split.suite.tests)]
        if self._has_plugin:
            options.append(self._option("--shardctl-test-list", "entries.txt", self._plugins_list()))
        return options

    def planned_list_options(self, group: int) -> list[str]:
        """Under a plan, the conftest gets just this shard's tests."""
        tests = self._split.assigned(group)
        if not (self._pytest.list_option and self._split.suite.is_from_list and tests):
            return []
        return [self._list_option(tests)]

    def waives_options(self, group: int) -> list[str]:
        """An existing command keeps its own file, which the plugin reads when the shard starts."""
        option = self._project.settings.pytest.waives_option
        if not option or not self._project.has_waivers or self._existing_value(option):
            return []
        return [self._option(option, "waives.txt", self._waivers_text(group))]

    @property
    def notes(self) -> list[str]:
        if not self._unguarded_guesses:
            return []
        return [
            f"{some(self._unguarded_guesses, 3)}: each was taken for one test. With --no-guard, nothing will "
            "notice if one is a class or has parameters: the conftest would run none of its tests."
        ]

    @cached_property
    def _unguarded_guesses(self) -> list[str]:
        """The entries that pytest was not asked about, where no guard will find out what they stand for."""
        options = self._split.options
        is_hand_written = options.test_list and not options.test_list.printed
        if self._has_plugin or not (self._pytest.list_option and is_hand_written):
            return []
        return [test.name for test in self._split.suite.tests if self._is_taken_for_function(test)]

    def _is_taken_for_function(self, test: Test) -> bool:
        if test.form or "::" not in test.name or test.name.endswith("]"):
            return False
        is_assumed = self._split.options.guessing is Guessing.ALWAYS
        return is_assumed or not source_tree(self._project).has_file(test.name)

    def _refuse_wide_entries(self) -> None:
        if wide := [name for name in self._unguarded_guesses if source_tree(self._project).is_wide(name)]:
            raise ShardctlError(
                f"the conftest matches ids exactly, and would run none of the tests in {some(wide)}. "
                "List them by their ids, or make the command without --assume-functions or its setting."
            )

    @property
    def _waivers(self) -> Waivers:
        return waivers_of(self._project)

    def _option(self, option: str, name: str, text: str) -> str:
        return f"{option}={relative(self._project.render(name, text), self._pytest.cwd)}"

    def _existing_value(self, option: str | None) -> str | None:
        if option is None:
            return None
        values, _ = take_options(self._existing_args, [option])
        return values.get(option)

    def _existing_list(self) -> _ExistingList:
        test_list = self._split.options.test_list
        path = self._existing_value(self._pytest.list_option)
        if path is None or test_list is None:
            return _ExistingList.NONE
        if self._existing_value("--shardctl-test-list"):
            return _ExistingList.FIT
        if path != test_list.path:
            return _ExistingList.ELSEWHERE
        entries = test_list.entries
        has_overlaps = self._split.suite.scopes or len({entry.test for entry in entries}) < len(entries)
        is_simple = not has_overlaps and all(map(simple_lines.is_simple, entries))
        return _ExistingList.FIT if is_simple else _ExistingList.UNFIT

    def _refuse_scopes(self) -> None:
        """For a list that stays as it is."""
        test_list, scopes = self._split.options.test_list, self._split.suite.scopes
        if test_list and scopes:
            path = self._existing_value(self._pytest.list_option)
            raise ShardctlError(
                f"{test_list.name} names {scopes[0]}, but the conftest matches ids exactly, and the "
                f"command's own list {path} is not on this host to be written anew. List each test by its id."
            )

    def _list_option(self, tests: Sequence[Test]) -> str:
        scopes = [simple_lines.SCOPE_COMMENT + scope for scope in self._split.suite.scopes]
        text = simple_lines.text_of([*scopes, *map(self._list_line, tests)])
        assert self._pytest.list_option
        return self._option(self._pytest.list_option, "tests.txt", text)

    def _plugins_list(self) -> str:
        """The entries with all their markers. Each applies here, whatever platform its line was for."""
        test_list = self._split.options.test_list
        assert test_list
        in_suite: set[str] = set()
        for test in self._split.suite.tests:
            in_suite.update(containers(test.name), containers(test.id))
        wanted = wanted_entries(self._project, test_list, self._destination.tags())
        entries = [entry for name, entry in wanted.items() if name in in_suite]
        return simple_lines.text_of(format_entry(entry._replace(platform=None)) for entry in entries)

    def _waivers_text(self, group: int) -> str:
        tests = self._split.assigned(group)
        own = {simple_lines.spelling(self._project, test): test.name for test in tests}
        inner = self._waived_inside(tests)
        tags = self._destination.tags(group)
        listed = {simple_lines.spelling(self._project, test): test.entry for test in tests}
        exact = [
            one
            for one in exact_waivers(self._waivers, inner | own, tags, self._machines_tags)
            if self._waivers.winner(one.waiver, listed.get(one.test)) is one.waiver
        ]
        for waiver in exact:
            self._check(waiver, is_inner=waiver.test in inner)
        source = relative(self._project.waives_file, self._project.root)
        written_from = WrittenFrom(source, self._destination.given_tags(group))
        return conftest_text(written_from.heading, self._waivers, exact)

    @cached_property
    def _machines_tags(self) -> set[str]:
        """Those that a stage's machine may have. Without a stage, this machine answers for it."""
        if not self._destination.stage:
            return set()
        return StageNames(self._project.settings).unclaimed_tags()

    def _waived_inside(self, tests: Sequence[Test]) -> dict[str, str]:
        """By spelling, the names that waivers give to what runs inside these tests' mapped entries."""
        inner = InnerWaivers(self._waivers)
        return inner.by_spelling(inner.entries_around(test.name for test in tests))

    def _check(self, exact: ExactWaiver, is_inner: bool) -> None:
        if why := simple_lines.why_unreadable(self._project, exact.test):
            cause = f"the conftest cannot be told of the waiver of {exact.test}: {why}."
            if is_inner:
                raise ShardctlError(f"{cause} Waive its function, or give the test another id.")
            if not self._has_plugin:
                raise ShardctlError(f"{cause} {_NEEDS_PLUGIN}")
        if exact.is_conditional and not self._has_plugin:
            raise ShardctlError(
                f"{exact.test} is waived on {exact.waiver.platform}, and only a machine knows whether it is "
                f"one. {_NEEDS_PLUGIN} Or list the tag under the platforms of the stages that have it."
            )

    def _list_line(self, test: Test) -> str:
        text = simple_lines.spelling(self._project, test)
        if "::" not in test.name and not self._is_skipped_as_a_whole(test):
            raise ShardctlError(
                f"the conftest matches ids exactly, and pytest was not asked which tests {text} holds. "
                "Make the command where they can be imported, without --assume-functions, or list them."
            )
        line = simple_lines.list_line(self._project, test)
        if self._has_plugin or test.entry is None:  # the plugin applies the markers, from its own list
            return line
        if test.entry.timeout and test.entry.timeout % 1:
            raise ShardctlError(f"the TIMEOUT of {text} is not in whole minutes. {_NEEDS_PLUGIN}")
        if not self._is_waived_by_list(test):
            return line
        return self._waiving_line(text, test.entry)

    def _is_skipped_as_a_whole(self, test: Test) -> bool:
        """A waived file that cannot be imported has no ids to give."""
        waiver = self._waivers.find(test.name, self._destination.tags())
        return waiver is not None and waiver.skips

    def _is_waived_by_list(self, test: Test) -> bool:
        if test.entry is None or test.entry.marker is None:
            return False
        if not self._project.settings.pytest.waives_option:
            return True
        return self._waivers.of_test(test, self._destination.tags()) is test.entry

    def _waiving_line(self, text: str, entry: Entry) -> str:
        if entry.timeout and not entry.skips:
            raise ShardctlError(
                f"the conftest reads one marker on a line, and {text} has {entry.marker} and TIMEOUT. "
                f"{_NEEDS_PLUGIN} Or move the waiver into the waivers file."
            )
        return simple_lines.waiver_line(text, entry, self._waivers.bugs.label(entry))
