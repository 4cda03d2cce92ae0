"""The project's whole suite, and what it proves about tests that may be gone."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from shardctl.errors import ShardctlError
from shardctl.ids import path_of, rebase
from shardctl.project import Project
from shardctl.pytest_config import predict_setup
from shardctl.sharding.collection import collect
from shardctl.sharding.spec import Spec
from shardctl.sharding.suite import Suite
from shardctl.waivers.existence import Collected, source_tree


class AllTests(NamedTuple):
    #: Deselected ones too.
    names: list[str]
    #: The files that pytest can speak for.
    files: list[str]


def whole_suite(project: Project) -> Suite:
    return project.once("whole suite", lambda: collect(Spec.of(project)._replace(cwd=project.base)))


def _listed(project: Project, suite: Suite) -> AllTests:
    # A conftest with its own list option makes the tests of an `entries` rule from that list.
    made = {path_of(rule["id"]) for rule in project.settings.get("entries", ())}
    unknown = made if project.setting("pytest", "test-list-option") else set()
    files = [path for path, imported in (suite.files or {}).items() if imported and path not in unknown]
    return AllTests([*(test.name for test in suite.tests), *suite.deselected], files)


def all_tests(project: Project) -> AllTests:
    return _listed(project, whole_suite(project))


def collected(project: Project) -> Collected:
    return Collected(source_tree(project), *all_tests(project))


def collected_in(project: Project, files: Collection[str]) -> Collected:
    """What pytest finds in these files, or nothing if it cannot import them."""
    try:
        suite = collect(Spec.of(project)._replace(cwd=project.base), sorted(files)) if files else Suite([])
    except ShardctlError:
        suite = Suite([])
    return Collected(source_tree(project), *_listed(project, suite))


def still_exists(project: Project, with_results: Collection[str]) -> Callable[[str], bool]:
    """Judges a durations key against a full collection. In doubt, the test exists."""
    suite = whole_suite(project)
    if not suite.tests:
        raise ShardctlError("pytest collects no test here, so every duration would be pruned.")
    found, rootdir = collected(project), predict_setup(project.base).rootdir
    alive = {*with_results, *(test.id for test in suite.tests)}
    # A stage may have another rootdir, from which its keys count.
    paths = {path_of(name) for name in (suite.files or ())}
    ends = {path[at + 1 :] for path in paths for at, letter in enumerate(path) if letter == "/"}

    def exists(key: str) -> bool:
        if key in alive or project.is_mapped(key):
            return True
        name = rebase(key, rootdir, project.base)
        return not found.is_certainly_gone(name) or (path_of(key) in ends and path_of(name) not in paths)

    return exists
