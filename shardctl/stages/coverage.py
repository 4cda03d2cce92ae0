"""What a waiver covers: which tests exist under it, and on which platforms they run."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from shardctl.errors import ShardctlError
from shardctl.ids import containers, path_of, rebase
from shardctl.project import Project
from shardctl.sharding.collection import collect
from shardctl.sharding.pytest_args import predict_setup
from shardctl.sharding.spec import Spec
from shardctl.sharding.suite import Suite
from shardctl.stages.locate import Locator
from shardctl.stages.table import StageTable
from shardctl.waivers.existence import source_tree
from shardctl.waivers.grammar import Entry

if TYPE_CHECKING:
    from shardctl.waivers.audit import Tags, Trials


def whole_suite(project: Project) -> Suite:
    return project.once("whole suite", lambda: collect(Spec.of(project)._replace(cwd=project.base)))


def all_tests(project: Project) -> tuple[list[str], list[str]]:
    """Every test's name, deselected ones too, and the files that pytest can speak for."""
    suite = whole_suite(project)
    # A conftest with its own list option makes the tests of an `entries` rule from that list.
    made = {path_of(rule["id"]) for rule in project.settings.get("entries", ())}
    unknown = made if project.setting("pytest", "test-list-option") else set()
    files = [path for path, imported in (suite.files or {}).items() if imported and path not in unknown]
    return [*(test.name for test in suite.tests), *suite.deselected], files


def still_exists(project: Project) -> Callable[[str], bool]:
    """Judges a durations key against a full collection. In doubt, the test exists."""
    suite, (names, files) = whole_suite(project), all_tests(project)
    if not suite.tests:
        raise ShardctlError("pytest collects no test here, so every duration would be pruned.")
    ids, known, certain = {test.id for test in suite.tests}, set(names), set(files)
    rootdir, tree = predict_setup(project.base, [])[0], source_tree(project)

    def exists(test: str) -> bool:
        name = rebase(test, rootdir, project.base)
        return test in ids or name in known or (path_of(name) not in certain and tree.has_file(name))

    return exists


def _needed(
    project: Project, locator: Locator | None, waiver: Entry, passed: Collection[str]
) -> "dict[str, set[Tags]]":
    """Each test under a waiver, with the platforms on which it must have passed."""
    if locator and (places := locator.of_waivers([waiver])):
        needed: dict[str, set[Tags]] = {}
        for place in places:
            stage = locator.table.find(place.stage)[0]
            own = [waiver.platform] if waiver.platform else stage.platforms
            needed.setdefault(place.test, set()).add(frozenset(own))
        return needed
    name = project.test_name(waiver.test)
    tests = [name]
    if name not in passed:
        names, files = all_tests(project)
        if any(name in containers(path) for path in whole_suite(project).files or () if path not in files):
            raise ShardctlError(f"a module under {name} skips itself here")
        tests = [test for test in names if name in containers(test)] or tests
    declared = [waiver.platform] if waiver.platform else project.settings.get("platforms") or ()
    return {test: {frozenset([tag]) for tag in declared} for test in tests}


def passed_everywhere(project: Project, trials: "Trials", min_runs: int) -> tuple[set[Entry], list[str]]:
    """The waivers whose every test passed often enough on every platform, and notes on the others."""
    passed, notes = set(), []
    table, candidates = StageTable(project), trials.candidates()
    locator = Locator(table) if table.stages and candidates else None
    for waiver in candidates:
        try:
            lack = trials.lack(
                waiver, _needed(project, locator, waiver, trials.passed_names(waiver)), min_runs
            )
        except ShardctlError as error:
            lack = f"its tests are not all known: {str(error).splitlines()[0]}"
        if lack:
            notes.append(f"{waiver.subject} has not failed, but {lack}")
        else:
            passed.add(waiver)
    return passed, notes
