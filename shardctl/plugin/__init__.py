"""The pytest plugin. Its hooks here find out what a run needs, and load only that:

    preparation       the run records its results
    probe             `shardctl select` and the like ask what pytest collects
    activate          the command has one of shardctl's options
    activate_waivers  it has none, but the project is set up for shardctl
    pool              tests use `shardctl_pool` or its marker

This file loads with every pytest run wherever shardctl is installed, so it imports those five inside its
functions, and nothing slow at the top.
"""

import os
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from shardctl.config.project import find_root
from shardctl.config.settings import CONFIG_NAME, DEFAULT_WAIVES
from shardctl.errors import ShardctlError
from shardctl.plugin import internals
from shardctl.plugin.markers import marked_items
from shardctl.plugin.options import PluginOptions, add_options
from shardctl.plugin.recording import TESTIMONY
from shardctl.suite.marker_names import RESOURCE, TOGETHER

if TYPE_CHECKING:
    from shardctl.plugin.pool.pool import Pool

#: Every item in the order of collection, before any hook has moved one.
COLLECTED = pytest.StashKey[list[pytest.Item]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    # As a wrapper, it comes before the hook in which pytest-cov starts.
    if namespace := internals.early_namespace(early_config):
        options = PluginOptions.read(early_config, namespace)
        if options.probe:  # measuring would slow it, and overwrite the user's data and reports
            internals.turn_coverage_off(namespace)
        elif options.record:
            from shardctl.plugin.preparation import prepare_recording

            start = _project_start(early_config.invocation_params.dir, early_config.rootpath)
            prepare_recording(early_config, namespace, options, start)
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    _prepare_other_plugins(config)
    status: int = pytest.ExitCode.INTERNAL_ERROR
    try:
        status = yield
    except pytest.UsageError:
        status = pytest.ExitCode.USAGE_ERROR
        raise
    except SystemExit as stop:
        status = _status_of(stop)
        raise
    finally:
        if testimony := config.pluginmanager.get_plugin(TESTIMONY):
            testimony.note_return(int(status or 0))
    return status


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{RESOURCE}(*key): the test needs this resource from shardctl_pool")
    config.addinivalue_line("markers", f"{TOGETHER}(name): setup_aware keeps these tests in one shard")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    # Conftests have had their say by now, so these are the options that the run goes by.
    options = PluginOptions.read(session.config, session.config.option)
    if options.probe:
        return
    start = _project_start(session.config.invocation_params.dir, _first_test_path(session.config))
    try:
        if options.any_given:
            from shardctl.plugin.activate import activate

            activate(session, options, start)
        elif _is_set_up(find_root(start) or start):
            from shardctl.plugin.activate_waivers import activate_waivers

            activate_waivers(session, options, start)
    except ShardctlError as error:
        pytest.exit(f"shardctl: {error}", returncode=2)


def pytest_itemcollected(item: pytest.Item) -> None:
    item.config.stash.setdefault(COLLECTED, []).append(item)


@pytest.hookimpl(wrapper=True)
def pytest_collection_finish(session: pytest.Session) -> Generator[None]:
    # After the split, so that grouping tests by resource never changes a shard.
    if any(marked_items(session.items, {RESOURCE})):
        from shardctl.plugin.pool.pool import Pool

        Pool.prepare(session)
    return (yield)


def pytest_keyboard_interrupt(excinfo: pytest.ExceptionInfo[BaseException]) -> None:
    # xdist tells only that a worker was interrupted, and not why.
    if isinstance(excinfo.value, internals.MissingName) and internals.may_be_worker():
        print(excinfo.value, file=sys.stderr)


@pytest.fixture(scope="session")
def shardctl_pool(request: pytest.FixtureRequest) -> "Iterator[Pool]":
    """Keeps one started resource warm between tests. See `Pool.get`."""
    from shardctl.plugin.pool.pool import Pool

    with Pool.of(request.session).opened_by(request) as pool:
        yield pool


def _prepare_other_plugins(config: pytest.Config) -> None:
    """Change their options, if the run calls for that, before they read them."""
    options = PluginOptions.read(config, config.option)
    if options.probe:
        from shardctl.plugin.probe import register_probe

        register_probe(config, options.probe)
    elif options.plan:
        # A plan's shard must not depend on the durations file.
        internals.PytestOptions(config).ignore_durations(stand_in=options.plan)
    if options.record:
        from shardctl.plugin.preparation import redirect_outputs

        redirect_outputs(config, options)


def _status_of(stop: SystemExit) -> int:
    """As Python itself would exit."""
    if stop.code is None:
        return 0
    if isinstance(stop.code, int):
        return stop.code
    return 1


def _first_test_path(config: pytest.Config) -> Path:
    path = config.invocation_params.dir
    if config.args:
        path /= config.args[0].partition("::")[0]
    return Path(os.path.abspath(path))


def _project_start(cwd: Path, tests: Path) -> Path:
    """Where to look for the project: where pytest started, unless its tests lie in another project."""
    root = find_root(cwd)
    if root and _is_set_up(root) and tests.is_relative_to(root):
        return cwd
    if find_root(tests):
        return tests
    return cwd


def _is_set_up(root: Path) -> bool:
    return (root / CONFIG_NAME).exists() or (root / DEFAULT_WAIVES).exists()
