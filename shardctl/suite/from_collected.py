"""The suite of a list that `shardctl collect` wrote. It holds as long as pytest's arguments are the same."""

from collections.abc import Iterable

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.suite.existence.files import SourceFiles
from shardctl.suite.from_list import ListResolver
from shardctl.suite.pytest_args import filters, shaping, with_files_read
from shardctl.suite.tests import Suite, Test

#: So many of a collected list's tests tell whether its files are on this machine.
_SAMPLE = 100


def is_here(project: Project, collected: Suite) -> bool:
    """Whether this machine has a collected list's files, and so the configuration that goes with them."""
    files = SourceFiles(project.base)
    return any(files.has(test.name) for test in collected.tests[:_SAMPLE])


class CollectedResolver(ListResolver):
    def suite(self) -> Suite:
        name, pytest, suite = self._list.name, self._pytest, self._as_recorded()
        if not self.can_ask or not is_here(pytest.project, suite):
            return suite
        if shaping(suite.addopts or []) != shaping(with_files_read(pytest.cwd, pytest.config.addopts)):
            raise ShardctlError(
                f"pytest's addopts have changed since {name} was collected. Collect it again."
            )
        added = [*pytest.environment_args, *pytest.typed_args[len(self._list.args) :]]
        if filters(added):
            return self._ask(suite, suite.tests, f"what {' '.join(filters(added))} selects")
        if masked := self._masked(suite):
            return self._ask(suite, masked, "for the ids that hold a secret")
        return self._ask_if_in_doubt(suite, added)

    def _as_recorded(self) -> Suite:
        """Its tests get their entries where a plan or a command will quote them."""
        suite = self._list.collected
        assert suite
        if not self._list.is_whole_suite:
            note = f"{self._list.name} was edited or cut short, so only the tests left in it count."
            return self._with_entries(suite).with_note(note)
        if self._pytest.list_option:
            return self._with_entries(suite)
        return suite

    def _ask(self, suite: Suite, about: Iterable[Test], why: str) -> Suite:
        """The answer may drop tests, which parts them from their entries, so each takes its own along."""
        return super()._ask(self._with_entries(suite), about, why)

    def _with_entries(self, suite: Suite) -> Suite:
        entries = self._list.entries
        tests = [test._replace(entry=test.entry or entries[index]) for index, test in enumerate(suite.tests)]
        return suite._replace(tests=tests)
