"""The project's whole suite, and what it proves about tests that may be gone."""

import os
from collections.abc import Collection
from typing import NamedTuple

from shardctl.config.project import Project, once_per_project
from shardctl.errors import ShardctlError
from shardctl.suite.collection import Collector
from shardctl.suite.existence.collected import Collected
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.ids import path_of, rebase
from shardctl.suite.invocation import Invocation, seeded_env
from shardctl.suite.rootdirs import possible_rootdirs
from shardctl.suite.tests import Suite


class AllTests(NamedTuple):
    #: Deselected ones too.
    names: list[str]
    #: The files that pytest can speak for.
    files: list[str]


def _collector(project: Project) -> Collector:
    settings = project.settings.pytest
    pytest = Invocation(
        project=project,
        cwd=project.base,
        env=seeded_env(settings),
        launcher=settings.launcher,
        configured_args=settings.args,
        typed_args=(),
        list_option=settings.list_option,
    )
    return Collector(pytest)


@once_per_project
def whole_suite(project: Project) -> Suite:
    return _collector(project).collect()


def _listed(project: Project, suite: Suite) -> AllTests:
    # A conftest with its own list option makes the tests of an `entries` rule from that list.
    made = {path_of(rule.id) for rule in project.settings.entries}
    unknown = made if project.settings.pytest.list_option else set()
    files = [path for path, imported in (suite.files or {}).items() if imported and path not in unknown]
    return AllTests([*(test.name for test in suite.tests), *suite.deselected], files)


def all_tests(project: Project) -> AllTests:
    return _listed(project, whole_suite(project))


def collected(project: Project) -> Collected:
    return Collected(source_tree(project), *all_tests(project))


def collected_in(project: Project, files: Collection[str]) -> Collected:
    """What pytest finds in these files, or nothing if it cannot import them."""
    try:
        suite = _collector(project).collect(sorted(files)) if files else Suite([])
    except ShardctlError:
        suite = Suite([])
    return Collected(source_tree(project), *_listed(project, suite))


def gone_keys(project: Project, keys: Collection[str]) -> set[str]:
    """The keys of a durations file whose tests are certainly gone, whichever rootdir they count from."""
    suite = whole_suite(project)
    if not suite.tests:
        raise ShardctlError("pytest collects no test here, so every duration would be pruned.")
    found, paths = collected(project), set(map(path_of, keys))
    rootdirs = [project.base / rootdir for rootdir in possible_rootdirs(project)]
    in_use = [rootdir for rootdir in rootdirs if any(os.path.exists(rootdir / path) for path in paths)]
    return {
        key
        for key in set(keys).difference(test.id for test in suite.tests)
        if not project.is_mapped(key)
        and all(
            found.is_certainly_gone(rebase(key, rootdir, project.base)) for rootdir in in_use or rootdirs[:1]
        )
    }
