"""What a waiver covers: which tests exist under it, and on which platforms they run."""

from collections.abc import Iterator, Sequence

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.stages.locate import Locator
from shardctl.stages.table import StageTable
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers
from shardctl.suite.tests import Suite
from shardctl.suite.whole import all_tests, whole_suite
from shardctl.waivers.audit.trials import Tags, Trials
from shardctl.waivers.matching import Waivers, applies


def _skipped_files(suite: Suite) -> Iterator[str]:
    return (path for path, imported in (suite.files or {}).items() if not imported)


class _Coverage:
    """Finds the tests under all candidates in one pass over each stage, and one over the whole suite."""

    def __init__(self, project: Project, trials: "Trials", candidates: Sequence[Entry]) -> None:
        self._project, self._trials = project, trials
        #: Each test under a waiver, with the platforms on which it must have passed.
        self.needed: dict[Entry, dict[str, set[Tags]]] = {waiver: {} for waiver in candidates}
        #: Why a waiver's tests are not all known.
        self.unknown: dict[Entry, str] = {}

    def _note_unknown(self, waivers: Waivers, suite: Suite) -> None:
        for path in _skipped_files(suite):
            for waiver in waivers.covering(path):
                self.unknown[waiver] = f"{path} skips itself here"

    def from_stages(self, table: StageTable) -> None:
        waivers, anywhere = Waivers(self._project, self.needed), table.machine_tags()
        places = Locator(table).of_waivers(waivers.entries)
        for place in places:
            stage = table.find(place.stage)[0]
            for waiver in waivers.covering(place.test):
                if applies(waiver, {*anywhere, *stage.platforms, stage.name, place.shard}):
                    tags = frozenset([waiver.platform] if waiver.platform else stage.platforms)
                    self.needed[waiver].setdefault(place.test, set()).add(tags)
        for name in {place.stage for place in places}:
            self._note_unknown(waivers, table.split(table.find(name)[0]).suite)

    def _add_on_declared_platforms(self, waiver: Entry, test: str) -> None:
        declared = [waiver.platform] if waiver.platform else self._project.settings.platforms
        self.needed[waiver][test] = {frozenset([tag]) for tag in declared}

    def _is_one_test(self, waiver: Entry, name: str) -> bool:
        return name in self._trials.seen_names(waiver) and not source_tree(self._project).may_be_wide(name)

    def from_collection(self) -> None:
        """For the waivers that no stage runs."""
        wide = []
        for waiver in [waiver for waiver, tests in self.needed.items() if not tests]:
            name = self._project.test_name(waiver.test)
            if self._is_one_test(waiver, name):
                self._add_on_declared_platforms(waiver, name)
            else:
                wide.append(waiver)
        if not wide:
            return
        waivers = Waivers(self._project, wide)
        for test in all_tests(self._project).names:
            for waiver in waivers.covering(test):
                self._add_on_declared_platforms(waiver, test)
        self._note_unknown(waivers, whole_suite(self._project))
        for waiver in wide:
            self._note_unseen(waiver)

    def _note_unseen(self, waiver: Entry) -> None:
        """Tests that the files show, and that neither this machine nor any in the results has collected."""
        known = {*self.needed[waiver], *self._trials.seen_names(waiver)}
        scopes = {scope for test in known for scope in containers(test)}
        files = whole_suite(self._project).files or {}
        for name in source_tree(self._project).optional_tests(self._project.test_name(waiver.test)):
            if name not in scopes and name not in files:
                self.unknown.setdefault(waiver, f"only other machines may collect {name}")

    def find(self) -> None:
        table = StageTable(self._project)
        try:
            if table.stages:
                self.from_stages(table)
            self.from_collection()
        except ShardctlError as error:
            cause = str(error).splitlines()[0]
            self.unknown |= {waiver: cause for waiver, tests in self.needed.items() if not tests}
        for waiver, tests in self.needed.items():
            name = self._project.test_name(waiver.test)
            if "::" not in name and source_tree(self._project).gaps.may_hide(name):
                self.unknown[waiver] = f"this checkout lacks some of {name}"
            elif not tests:
                self.unknown.setdefault(waiver, "pytest collects none of them here")


def passed_everywhere(project: Project, trials: "Trials", min_runs: int) -> tuple[set[Entry], list[str]]:
    """The waivers whose every test passed often enough on every platform, and notes on the others."""
    coverage = _Coverage(project, trials, trials.candidates())
    if coverage.needed:
        coverage.find()
    passed, notes = set(), []
    for waiver, needed in coverage.needed.items():
        if waiver in coverage.unknown:
            lack: str | None = f"its tests are not all known: {coverage.unknown[waiver]}"
        else:
            lack = trials.missing_evidence(waiver, needed, min_runs)
        if lack:
            notes.append(f"{waiver.subject} has not failed, but {lack}")
        else:
            passed.add(waiver)
    for waiver, file in trials.failed_despite_passes().items():
        notes.append(f"{waiver.subject} has passed, but it failed in {file}")
    return passed, notes
