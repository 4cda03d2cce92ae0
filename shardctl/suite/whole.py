"""The project's whole suite, and what it proves about tests that may be gone."""

import os
from collections.abc import Collection
from pathlib import Path

from shardctl.config.project import Project, once_per_project
from shardctl.errors import ShardctlError
from shardctl.suite.collection import Collector
from shardctl.suite.existence.collected import CollectedTests
from shardctl.suite.ids import path_of, rebase
from shardctl.suite.invocation import Invocation
from shardctl.suite.rootdirs import possible_rootdirs
from shardctl.suite.tests import Suite


@once_per_project
def whole_suite(project: Project) -> Suite:
    """What pytest collects from the project's base folder, with no stage's arguments."""
    return _collector(project).collect()


def _collector(project: Project) -> Collector:
    return Collector(Invocation.configured(project, project.settings.pytest, project.base))


def existing_names(suite: Suite) -> list[str]:
    """The name of every test that pytest found, deselected or not."""
    return [test.name for test in suite.tests] + list(suite.deselected)


def collected(project: Project) -> CollectedTests:
    """What pytest finds in the whole project."""
    return _found_in(project, whole_suite(project))


def collected_in(project: Project, files: Collection[str]) -> CollectedTests:
    """What pytest finds in these files, or nothing if it cannot import them."""
    if not files:
        return _found_in(project, Suite([]))
    try:
        suite = _collector(project).collect(sorted(files))
    except ShardctlError:
        suite = Suite([])
    return _found_in(project, suite)


def _found_in(project: Project, suite: Suite) -> CollectedTests:
    fully_known = set(suite.files or ()).difference(suite.skipped_files)
    if project.settings.pytest.list_option:
        # A conftest with its own list option makes the tests of an `entries` rule from that list.
        fully_known -= {path_of(rule.id) for rule in project.settings.entries}
    return CollectedTests(project, existing_names(suite), fully_known)


def gone_keys(project: Project, keys: Collection[str]) -> set[str]:
    """The keys of a durations file whose tests are certainly gone, whichever rootdir they count from."""
    suite = whole_suite(project)
    if not suite.tests:
        raise ShardctlError("pytest collects no test here, so every duration would be pruned.")
    found = collected(project)
    rootdirs = _rootdirs_of(project, keys)
    ids = {test.id for test in suite.tests}
    gone = set()
    for key in keys:
        if key in ids or project.is_mapped(key):
            continue
        if all(found.is_certainly_gone(rebase(key, rootdir, project.base)) for rootdir in rootdirs):
            gone.add(key)
    return gone


def _rootdirs_of(project: Project, keys: Collection[str]) -> list[Path]:
    """The rootdirs from which some key names a file that exists or, failing that, the likeliest one."""
    paths = {path_of(key) for key in keys}
    rootdirs = [project.base / rootdir for rootdir in possible_rootdirs(project)]
    in_use = [rootdir for rootdir in rootdirs if any(os.path.exists(rootdir / path) for path in paths)]
    return in_use or rootdirs[:1]
