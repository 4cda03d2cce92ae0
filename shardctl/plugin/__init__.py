"""The pytest plugin. This file loads with every pytest run, and loads the rest only when needed."""

import os
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from shardctl.config.project import Project, find_root
from shardctl.config.settings import CONFIG_NAME, DEFAULT_WAIVES
from shardctl.errors import ShardctlError

if TYPE_CHECKING:
    from shardctl.plugin.pool import Pool

RESOURCE, TOGETHER = "shardctl_resource", "shardctl_together"
TESTIMONY = "shardctl-testimony"
#: pytest's options with which it only looks.
_RUN_NO_TEST = (
    *("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test"),
    *("help", "version", "markers", "cacheshow", "shardctl_probe"),
)
_OPTIONS = {
    "test-list": ("FILE", "run the tests of this list, in its order, with its markers"),
    "plan": ("FILE", "run this plan's shard --group, whatever the durations say"),
    "expect": ("DIGEST", "refuse to start unless the shard is the one that shardctl predicted"),
    "only": ("FILE", "of this shard, run only the ids in this JSON list"),
    "record": ("DIR", "write each test's outcome and times into this folder as it finishes"),
    "stage": ("NAME", "the stage that recorded results belong to"),
    "roster": ("STAGES", "the stages whose commands were emitted with this one"),
    "source": ("SOURCE", "the code that this command was made for, if this machine has no git"),
    "waives-file": ("FILE", "read waivers from this file"),
    "probe": ("FILE", "how shardctl asks pytest what it collects"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("shardctl").addoption
    for name, (metavar, text) in _OPTIONS.items():
        add(f"--shardctl-{name}", metavar=metavar, help=text)
    add("--shardctl-platform", metavar="TAGS", action="append", default=[], help="this run's platform tags")
    add("--shardctl-run-waived", action="store_true", help="run all waived tests")
    add("--shardctl-run-bug", metavar="BUG", action="append", default=[], help="run this bug's waived tests")


def runs_tests(option: Any) -> bool:
    return not any(getattr(option, name, None) for name in _RUN_NO_TEST)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    option, cwd = early_config.known_args_namespace, early_config.invocation_params.dir
    if option.shardctl_record and runs_tests(option) and "PYTEST_XDIST_WORKER" not in os.environ:
        from shardctl.plugin.testimony import Testimony

        with suppress(ShardctlError):  # the session's start will meet it again, and report it
            named = option.shardctl_waives_file
            project = Project(_project_start(cwd, early_config.rootpath), named and cwd / named)
            Testimony(early_config, option, project)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{RESOURCE}(*key): the test needs this resource from shardctl_pool")
    config.addinivalue_line("markers", f"{TOGETHER}(name): setup_aware keeps these tests in one shard")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    if config.option.shardctl_probe:  # before pytest-split reads its options
        from shardctl.plugin.probe import Probe

        config.pluginmanager.register(Probe(config), "shardctl-probe")
    elif config.option.shardctl_plan and not getattr(config.option, "store_durations", True):
        # A pinned shard must not depend on the durations file, and any JSON object satisfies pytest-split.
        config.option.durations_path = config.option.shardctl_plan
    status: int = pytest.ExitCode.INTERNAL_ERROR
    try:
        status = yield
    except pytest.UsageError:
        status = pytest.ExitCode.USAGE_ERROR
        raise
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        raise
    finally:
        if testimony := config.pluginmanager.get_plugin(TESTIMONY):
            testimony.note_return(int(status or 0))
    return status


def _project_start(start: Path, tests: Path) -> Path:
    """Where pytest started, unless its tests lie in another project."""
    root = find_root(start)
    return (
        start if (root and _is_set_up(root) and tests.is_relative_to(root)) or not find_root(tests) else tests
    )


def _is_set_up(root: Path) -> bool:
    return (root / CONFIG_NAME).exists() or (root / DEFAULT_WAIVES).exists()


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    if config.option.shardctl_probe:
        return
    cwd = config.invocation_params.dir
    first = config.args[0].partition("::")[0] if config.args else ""
    start = _project_start(cwd, Path(os.path.abspath(cwd / first)))
    asked = any(value for name, value in vars(config.option).items() if name.startswith("shardctl_"))
    if asked or _is_set_up(find_root(start) or start):
        from shardctl.plugin.activate import activate

        try:
            activate(config, start, asked)
        except ShardctlError as error:
            pytest.exit(f"shardctl: {error}", returncode=2)


@pytest.hookimpl(wrapper=True)
def pytest_collection_finish(session: pytest.Session) -> Generator[None]:
    # After the split, so that grouping tests by resource never changes a shard.
    if any(marker.name == RESOURCE for node in _nodes(session.items) for marker in node.own_markers):
        from shardctl.plugin.markers import group_by_resource
        from shardctl.plugin.pool import Pool

        group_by_resource(session)
        Pool.of(session)  # from the first test on, it must see the markers
    return (yield)


def _nodes(items: list[pytest.Item]) -> Iterator[pytest.Item | pytest.Collector]:
    yield from items
    for parent in {id(item.parent): item.parent for item in items}.values():
        yield from parent.listchain() if parent else ()  # type: ignore[misc]


@pytest.fixture(scope="session")
def shardctl_pool(request: pytest.FixtureRequest) -> "Iterator[Pool]":
    """Keeps one started resource warm between tests. See `Pool.get`."""
    from shardctl.plugin.pool import Pool

    with Pool.of(request.session).opened_by(request) as pool:
        yield pool
