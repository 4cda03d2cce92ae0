"""Every private or undocumented name of pytest, pluggy and other plugins that the plugin uses.

A new version may drop any of them. Going on without one could run the wrong tests or record wrong results,
so each function here raises `MissingName`, which ends pytest with status 2.

The `check_` functions try the names before any test runs, and each part of the plugin calls only those for
the names that it needs. A fixture's request exists only while a test runs, so its names fail on first use.
"""

import importlib.metadata
import io
import os
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, NewType

import pytest

_PYTEST, _PLUGGY, _XDIST, _SPLIT = "pytest", "pluggy", "pytest-xdist", "pytest-split"
_COV = "pytest-cov"


class MissingName(pytest.exit.Exception):  # type: ignore[misc,name-defined]
    def __init__(self, name: str, package: str = _PYTEST) -> None:
        super().__init__(
            f"shardctl: this run needs {name}, which {package} {_version(package)} does not have. "
            f"Upgrade shardctl, or go back to an earlier version of {package}.",
            returncode=2,
        )


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "as installed here"


def _get(owner: object, name: str, package: str = _PYTEST) -> Any:
    try:
        return getattr(owner, name)
    except AttributeError:
        raise MissingName(f"{type(owner).__name__}.{name}", package) from None


def _replace(owner: object, name: str, value: object, package: str = _PYTEST) -> None:
    _get(owner, name, package)  # a new attribute would have no effect
    try:
        setattr(owner, name, value)
    except AttributeError:
        raise MissingName(f"a replaceable {type(owner).__name__}.{name}", package) from None


# Options


class _Provider(NamedTuple):
    """A plugin that users can turn off. Its options are then absent, and rightly so."""

    package: str
    #: The names that it may be registered under.
    names: tuple[str, ...]

    def find(self, config: pytest.Config) -> Any:
        for name in self.names:
            if plugin := config.pluginmanager.get_plugin(name):
                return plugin
        return None


def _builtin(name: str) -> _Provider:
    return _Provider(_PYTEST, (name,))


_SPLIT_PLUGIN = _Provider(_SPLIT, ("pytest-split", "pytest_split.plugin"))
_XDIST_PLUGIN = _Provider(_XDIST, ("xdist", "xdist.plugin"))
#: By the name under which argparse stores each option.
_PROVIDERS = {
    "basetemp": _builtin("main"),
    "cacheshow": _builtin("cacheprovider"),
    "collectonly": _builtin("main"),
    "help": _builtin("helpconfig"),
    "lf": _builtin("cacheprovider"),
    "markers": _builtin("mark"),
    "maxfail": _builtin("main"),
    "setuponly": _builtin("setuponly"),
    "setupplan": _builtin("setupplan"),
    "show_fixtures_per_test": _builtin("fixtures"),
    "showfixtures": _builtin("fixtures"),
    "stepwise": _builtin("stepwise"),
    "verbose": _builtin("terminal"),
    "version": _builtin("helpconfig"),
    "xmlpath": _builtin("junitxml"),
    "dist": _XDIST_PLUGIN,
    "tx": _XDIST_PLUGIN,
    "durations_path": _SPLIT_PLUGIN,
    "group": _SPLIT_PLUGIN,
    "splits": _SPLIT_PLUGIN,
    "splitting_algorithm": _SPLIT_PLUGIN,
    "store_durations": _SPLIT_PLUGIN,
}
_ONLY_LOOKING = (
    "collectonly",
    "setuponly",
    "setupplan",
    "showfixtures",
    "show_fixtures_per_test",
    "help",
    "version",
    "markers",
    "cacheshow",
)
_QUIET = {"store_durations": False, "xmlpath": None, "verbose": -2, "maxfail": 0}
#: For the child of an ISOLATION test: no workers, no choice by the cache, and none of the parent's files.
_AS_CHILD = {
    "numprocesses": 0,
    "distload": False,
    "dist": "no",
    "tx": [],
    "looponfail": False,
    "lf": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "cacheclear": False,
    "store_durations": False,
    "log_file": os.devnull,
    "report_log": None,
}


def early_namespace(config: pytest.Config) -> Namespace | None:
    """The options as parsed before any conftest is imported.

    Every pytest run comes here, so a missing name is left for `check_recording` to report.
    """
    return getattr(config, "known_args_namespace", None)


class PytestOptions:
    """The options of pytest and of other plugins. Each is looked up only when a run asks for it."""

    def __init__(self, config: pytest.Config, namespace: Namespace | None = None) -> None:
        self._config = config
        self._namespace = namespace or config.option

    def _value(self, name: str) -> Any:
        """None if the option's plugin is turned off."""
        provider = _PROVIDERS[name]
        if not hasattr(self._namespace, name) and provider.find(self._config):
            raise MissingName(f"config.option.{name}", provider.package)
        return getattr(self._namespace, name, None)

    @property
    def runs_tests(self) -> bool:
        return not any(self._value(name) for name in _ONLY_LOOKING)

    @property
    def junit_file(self) -> str | None:
        return self._value("xmlpath") or None

    @property
    def basetemp(self) -> str | None:
        return self._value("basetemp") or None

    @property
    def runs_last_failed(self) -> bool:
        return bool(self._value("lf"))

    @property
    def follows_cache(self) -> bool:
        return self.runs_last_failed or bool(self._value("stepwise"))

    @property
    def uses_workers(self) -> bool:
        return self._value("dist") not in (None, "no") and bool(self._value("tx"))

    @property
    def distributes_by_group(self) -> bool:
        return self.uses_workers and self._value("dist") == "loadgroup"

    @property
    def is_split(self) -> bool:
        return bool(self._value("splits"))

    @property
    def splits(self) -> int:
        return self._value("splits") or 1

    @property
    def group(self) -> int:
        return self._value("group") or 1

    # Options are overridden before there is a session to end, so a missing one is left for the checks.

    def _override(self, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            if hasattr(self._namespace, name):
                setattr(self._namespace, name, value)

    def use_basetemp(self, folder: Path) -> None:
        self._override({"basetemp": str(folder)})

    def use_junit_file(self, file: Path) -> None:
        self._override({"xmlpath": str(file)})

    def ignore_durations(self, stand_in: str) -> None:
        """Have pytest-split read another file, unless it is to write durations. Any JSON object will do."""
        if not getattr(self._namespace, "store_durations", True):
            self._override({"durations_path": stand_in})

    def check_durations(self) -> None:
        self._value("store_durations")
        self._value("durations_path")

    def only_look(self, split: Mapping[str, object] | None, stand_in: str) -> None:
        """Have pytest collect quietly and to the end, and overwrite no report.

        `split` holds values for pytest-split's options. Without it, pytest-split gets one group, which keeps
        its slot among the hooks, and `stand_in` for durations, which keeps it from saying that it has none.
        """
        self._override(_QUIET)
        self._override(split or {"splits": 1, "group": 1, "durations_path": stand_in})

    def leave_files_to_parent(self, basetemp: Path, stand_in: str) -> None:
        """`stand_in` is for durations, as above. JUnit XML is still made, for the sake of its properties."""
        self._override({**_AS_CHILD, "basetemp": str(basetemp), "durations_path": stand_in})
        if self.junit_file:
            self._override({"xmlpath": os.devnull})

    def check_only_look(self, split: Mapping[str, object] | None) -> None:
        self.check_durations()
        for name in (*_QUIET, *(split or ())):
            self._value(name)


class CoverageOptions(NamedTuple):
    """pytest-cov's options, before it has started and filled their gaps."""

    #: None if coverage's configuration says what to measure.
    sources: tuple[str, ...] | None
    config_file: str
    appends: bool
    #: Each kind of report, with the text after its colon.
    reports: Mapping[str, str | None]
    minimum: float | None
    precision: int | None


def coverage_options(namespace: Namespace) -> CoverageOptions | None:
    """Of the `early_namespace`, which pytest-cov goes by. None unless it is to measure this run."""
    given = getattr(namespace, "cov_source", None)
    if not given or _get(namespace, "no_cov", _COV):
        return None
    sources = None
    if True not in given:  # which stands for a bare --cov
        sources = tuple(given)
    reports = _get(namespace, "cov_report", _COV) or {"term": None}
    return CoverageOptions(
        sources=sources,
        config_file=_get(namespace, "cov_config", _COV),
        appends=_get(namespace, "cov_append", _COV),
        reports={kind: target for kind, target in reports.items() if kind},
        minimum=_get(namespace, "cov_fail_under", _COV),
        precision=getattr(namespace, "cov_precision", None),  # only in newer versions
    )


def turn_coverage_off(namespace: Namespace) -> None:
    if coverage_options(namespace):
        _replace(namespace, "no_cov", True, _COV)


def leave_coverage_report_to_verify(namespace: Namespace) -> None:
    """As with `--cov-report= --cov-fail-under=0`."""
    _replace(namespace, "cov_report", {"": None}, _COV)
    _replace(namespace, "cov_fail_under", 0, _COV)


# The session and its collection


def failure_count(session: pytest.Session) -> int:
    count: int = _get(session, "testsfailed")
    return count


def accept_empty_session(session: pytest.Session) -> None:
    """Have a session without tests exit 0. Call it before pytest-cov holds its coverage to a minimum."""
    _replace(session, "testscollected", 1)
    _override_coverage(session.config, {"cov_fail_under": None})


def _override_coverage(config: pytest.Config, values: Mapping[str, object]) -> None:
    """Set options of pytest-cov, if it measures this run."""
    if coverage := config.pluginmanager.get_plugin("_cov"):
        for name, value in values.items():
            _replace(_get(coverage, "options", _COV), name, value, _COV)


def empty_collect_report(collector: pytest.Collector) -> pytest.CollectReport:
    return pytest.CollectReport(collector.nodeid, "passed", None, [])


def skipped_collect_report(collector: pytest.Collector, reason: str) -> pytest.CollectReport:
    return pytest.CollectReport(collector.nodeid, "skipped", (str(collector.path), 1, reason), [])


def grouped_by_parameters(config: pytest.Config, items: Sequence[pytest.Item]) -> list[pytest.Item]:
    """The items as pytest itself orders them, so that each instance of a fixture is set up seldom."""
    grouped = list(items)
    _grouping_hook(config)(items=grouped)
    return grouped


def _grouping_hook(config: pytest.Config) -> Any:
    fixtures = config.pluginmanager.get_plugin("funcmanage")
    if fixtures is None:
        raise MissingName("the plugin 'funcmanage'")
    return _get(fixtures, "pytest_collection_modifyitems")


def item_modifiers(config: pytest.Config) -> list[Callable[..., object]]:
    """Every implementation of pytest_collection_modifyitems."""
    hooks = config.hook.pytest_collection_modifyitems.get_hookimpls()
    return [_get(hook, "function", _PLUGGY) for hook in hooks]


def check_hook_order(config: pytest.Config) -> None:
    _grouping_hook(config)
    item_modifiers(config)


def wrap_package_setup(package: pytest.Package, wrapper: Callable[[Callable[[], None]], None]) -> None:
    """`wrapper` gets the method that calls the `setup_module` of the package's __init__.py."""
    real = _get(package, "setup")
    _replace(package, "setup", lambda: wrapper(real))


# pytest-split's slot among the implementations of pytest_collection_modifyitems

#: Lets pytest-split cut the items down to its group.
RunSplit = Callable[[], object]


def _split_slot(config: pytest.Config) -> object | None:
    for slot in config.hook.pytest_collection_modifyitems.get_hookimpls():
        if _get(slot, "plugin_name", _PLUGGY) == "pytestsplitplugin":
            return slot
    if _SPLIT_PLUGIN.find(config) and PytestOptions(config).is_split:
        raise MissingName("the hook of the plugin 'pytestsplitplugin'", _SPLIT)
    return None


def take_split_slot(config: pytest.Config, stand_in: Callable[[list[pytest.Item], RunSplit], None]) -> bool:
    """Have `stand_in` called in place of pytest-split. False if pytest-split does not split this run."""
    slot = _split_slot(config)
    if slot is None:
        return False
    if tuple(_get(slot, "argnames", _PLUGGY)) != ("config", "items"):
        raise MissingName("the hook pytest_collection_modifyitems(config, items)", _SPLIT)
    real = _get(slot, "function", _PLUGGY)

    def hook(config: pytest.Config, items: list[pytest.Item]) -> None:
        stand_in(items, lambda: real(config, items))

    _replace(slot, "function", hook, _PLUGGY)
    return True


def split_slot_ignored() -> MissingName:
    """The error for a `stand_in` that has not been called by the end of collection."""
    return MissingName("a replaceable HookImpl.function", _PLUGGY)


# Fixtures

#: One of pytest's `FixtureDef`s. It is opaque, so that mypy lets no other module look inside.
Fixture = NewType("Fixture", object)


def fixture_name(fixture: Fixture) -> str:
    name: str = _get(fixture, "argname")
    return name


def fixture_home(fixture: Fixture) -> str:
    """The id of the folder, file or class that defines it. Empty for a plugin's."""
    home: str = _get(fixture, "baseid")
    return home


def is_function_scoped(fixture: Fixture) -> bool:
    return bool(_get(fixture, "scope") == "function")


def declared_names(fixture: Fixture) -> Sequence[str]:
    """The fixtures that it takes as arguments."""
    names: Sequence[str] = _get(fixture, "argnames")
    return names


def is_set_up(fixture: Fixture) -> bool:
    return _get(fixture, "cached_result") is not None


def before_teardown(fixture: Fixture, callback: Callable[[], object]) -> None:
    """For a fixture that has just been set up. Finalizers run last in, first out."""
    _get(fixture, "addfinalizer")(callback)


def request_of(item: pytest.Item) -> pytest.FixtureRequest | None:
    """None for a kind of test that has no fixtures, and once the test has run."""
    request = getattr(item, "_request", None)
    if request is None and isinstance(item, pytest.Function):
        request = _get(item, "_request")
    if isinstance(request, pytest.FixtureRequest):
        return request
    return None


def used_fixtures(request: pytest.FixtureRequest) -> Mapping[str, Fixture]:
    """By name, those that have given the request's test a value so far."""
    fixtures: Mapping[str, Fixture] = _get(request, "_fixture_defs")
    return fixtures


def wanted_fixtures(request: pytest.FixtureRequest) -> Mapping[str, Sequence[Fixture]]:
    """By name, those that the request's test has asked for, with the fixtures that they override."""
    fixtures: Mapping[str, Sequence[Fixture]] = _get(request, "_arg2fixturedefs")
    return fixtures


def fixture_of(request: pytest.FixtureRequest) -> Fixture:
    """The fixture that was given this request."""
    return Fixture(_get(request, "_fixturedef"))


def parameter_index(request: pytest.FixtureRequest) -> int:
    index: int = _get(request, "param_index")
    return index


def asked_by(request: pytest.FixtureRequest) -> pytest.FixtureRequest | None:
    """The request of the fixture that asked for this request's fixture. None if the test itself did."""
    parent: pytest.FixtureRequest = _get(request, "_parent_request")
    if parent.fixturename is None:
        return None
    return parent


def tear_down(request: pytest.FixtureRequest) -> None:
    """End the request's fixture before its time. pytest sets it up again for the next test that needs it."""
    _get(fixture_of(request), "finish")(request)


def watch_uses(fixture: Fixture, request: pytest.FixtureRequest, note: Callable[[Fixture], None]) -> None:
    """Call `note` with each fixture that this one declares, or later fetches with `getfixturevalue`."""
    fetch = _get(request, "getfixturevalue")

    def note_name(name: str) -> None:
        used = used_fixtures(request).get(name)
        if used is not None:  # `request` itself is not among them
            note(used)

    def fetch_and_note(argname: str) -> object:
        value = fetch(argname)
        note_name(argname)
        return value

    for name in declared_names(fixture):
        note_name(name)
    _replace(request, "getfixturevalue", fetch_and_note)


def _check_fixtures(items: Iterable[pytest.Item], *names: str) -> None:
    """pytest sets these names on instances, so look at the first test that has a fixture."""
    for item in items:
        request = request_of(item)
        if request is None:
            continue
        used_fixtures(request)
        for fixtures in wanted_fixtures(request).values():
            for fixture in fixtures:
                for name in names:
                    _get(fixture, name)
                return


def check_metering(items: Iterable[pytest.Item]) -> None:
    _check_fixtures(items, "argname", "argnames", "baseid", "scope", "addfinalizer")


def check_pooling(items: Iterable[pytest.Item]) -> None:
    _check_fixtures(items, "argnames", "cached_result", "finish")


# Reports. Most of them rightly lack these names, so only the checks can tell that pytest has dropped one.

Report = pytest.TestReport | pytest.CollectReport


class Crash(NamedTuple):
    path: str
    line: int
    message: str


def _crash_in(description: object) -> Crash | None:
    crash = getattr(description, "reprcrash", None)
    if crash is None:
        return None
    return Crash(_get(crash, "path"), _get(crash, "lineno"), _get(crash, "message"))


def crash_of(report: Report) -> Crash | None:
    """Where the exception was raised, if the failure was one."""
    return _crash_in(report.longrepr)


def move_crash(report: Report, path: str, line: int) -> None:
    """Have a report of an exception name this place as the one that raised it."""
    crash = _get(report.longrepr, "reprcrash")
    _replace(crash, "path", path)
    _replace(crash, "lineno", line)


def skip_reason(report: pytest.TestReport) -> str:
    """Of a report that was skipped. Empty if it gives none."""
    if not isinstance(report.longrepr, tuple):
        return ""
    _file, _line, reason = report.longrepr
    return reason.removeprefix("Skipped: ")


def is_subtest(report: pytest.TestReport) -> bool:
    return hasattr(report, "context")


def was_expected_to_fail(report: pytest.TestReport) -> bool:
    return hasattr(report, "wasxfail")


def xfail_reason(report: pytest.TestReport) -> str:
    return getattr(report, "wasxfail", None) or ""


def is_strict_xpass(report: pytest.TestReport, reason_start: str) -> bool:
    return str(report.longrepr).startswith(f"[XPASS(strict)] {reason_start}")


def make_xfailed(report: pytest.TestReport, reason: str) -> None:
    report.outcome = "skipped"
    report.longrepr = None
    report.wasxfail = reason


def make_passed(report: pytest.TestReport) -> None:
    """Of a report that has passed unexpectedly."""
    report.outcome = "passed"
    report.longrepr = None
    if was_expected_to_fail(report):
        del report.wasxfail


def _check_crashes() -> None:
    try:
        raise ValueError("a sample")
    except ValueError:
        description = pytest.ExceptionInfo.from_current().getrepr(style="native")
    if _crash_in(description) is None:
        raise MissingName("ExceptionRepr.reprcrash")


def check_xfails(config: pytest.Config) -> None:
    """Show a report that is marked as xfailed to pytest's own `skipping` plugin, and to no other."""
    plugins = config.pluginmanager
    skipping = plugins.get_plugin("skipping")
    if skipping is None:
        return
    report = pytest.TestReport("sample", ("sample", 0, "sample"), {}, "passed", None, "call")
    make_xfailed(report, "a sample")
    ask = plugins.subset_hook_caller("pytest_report_teststatus", plugins.get_plugins() - {skipping})
    if "xfailed" not in (ask(report=report, config=config) or ()):
        raise MissingName("TestReport.wasxfail")


def check_subtests() -> None:
    report_class = getattr(pytest, "SubtestReport", None)  # pytest has subtests since version 9
    if report_class and "context" not in report_class.__annotations__:
        raise MissingName("SubtestReport.context")


# pytest-xdist

#: What the controller knows a worker by, in xdist's hooks.
Worker = NewType("Worker", object)


def may_be_worker() -> bool:
    """Known before pytest is configured, but also true of a pytest that one of a worker's tests starts."""
    return "PYTEST_XDIST_WORKER" in os.environ


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def is_controller(config: pytest.Config) -> bool:
    """It hands tests to workers, and collects and runs none itself."""
    if config.pluginmanager.has_plugin("dsession"):
        return True
    if PytestOptions(config).uses_workers:
        raise MissingName("the plugin 'dsession'", _XDIST)
    return False


def groups_as_worker(config: pytest.Config) -> bool:
    """Whether this is a worker under `--dist loadgroup`, or acts as one."""
    return bool(getattr(config.option, "loadgroup", False))


def group_as_worker(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Do to the items what a worker does under `--dist loadgroup`. Since xdist 3.9 that is nothing."""
    worker = _get(importlib.import_module("xdist.remote"), "WorkerInteractor", _XDIST)
    if hook := getattr(worker, "pytest_collection_modifyitems", None):
        config.option.loadgroup = True
        hook(None, config=config, items=items)


def send_to_worker(worker: Worker, key: str, text: str) -> None:
    _get(worker, "workerinput", _XDIST)[key] = text


def sent_by_controller(config: pytest.Config, key: str) -> str:
    text: str = _get(config, "workerinput", _XDIST)[key]
    return text


def send_to_controller(config: pytest.Config, key: str, fields: dict[str, Any]) -> None:
    _get(config, "workeroutput", _XDIST)[key] = fields


def sent_by_worker(worker: Worker, key: str) -> dict[str, Any] | None:
    """Of a worker that has finished, as opposed to crashed."""
    fields: dict[str, Any] | None = _get(worker, "workeroutput", _XDIST).get(key)
    return fields


def worker_input(config: pytest.Config) -> dict[str, Any] | None:
    """None unless this is a worker."""
    return getattr(config, "workerinput", None)


def act_as_worker(config: pytest.Config, given: dict[str, Any]) -> None:
    """Plugins go by these names, such as to give each worker a database of its own."""
    vars(config).update(workerinput=given, workeroutput={})


def default_scheduler_class() -> Any:
    """That of `--dist load`."""
    return _get(importlib.import_module("xdist.scheduler"), "LoadScheduling", _XDIST)


def check_scheduler(scheduler: object) -> None:
    """For an instance of a subclass of xdist's `LoadScheduling`."""
    state = ("nodes", "node2collection", "node2pending", "pending", "collection", "maxschedchunk")
    for name in (*state, "check_schedule"):
        _get(scheduler, name, _XDIST)


# The process of an ISOLATION test, and its parent


def tear_down_everything(session: pytest.Session) -> None:
    """As after the last test. pytest sets up again whatever a later test needs."""
    _get(_get(session, "_setupstate"), "teardown_exact")(None)


def new_basetemp(config: pytest.Config) -> Path:
    """Among this run's temporary folders. Under xdist it is beside the workers', which share their parent."""
    if not config.pluginmanager.has_plugin("tmpdir"):
        return Path(os.devnull)
    folder: Path = _get(config, "_tmp_path_factory").getbasetemp()
    if is_worker(config):
        folder = folder.parent
    return Path(tempfile.mkdtemp(prefix="isolated-", dir=folder))


def leave_coverage_report_to_parent(config: pytest.Config) -> None:
    _override_coverage(config, {"cov_report": {}, "cov_fail_under": None})


class TerminalSwitch:
    """Silences what pytest itself prints. Tests and conftests still have the process's stdout."""

    def __init__(self, config: pytest.Config) -> None:
        self._writer = None
        if config.pluginmanager.has_plugin("terminalreporter"):
            self._writer = config.get_terminal_writer()
            self._stream = _get(self._writer, "_file")

    def turn_off(self) -> None:
        if self._writer:
            _replace(self._writer, "_file", io.StringIO())

    @contextmanager
    def turned_on(self) -> Iterator[None]:
        if self._writer is None:
            yield
            return
        before = _get(self._writer, "_file")
        _replace(self._writer, "_file", self._stream)
        try:
            yield
        finally:
            _replace(self._writer, "_file", before)


# What whole parts of the plugin need


def check_selection(session: pytest.Session) -> None:
    """For a run that takes pytest-split's slot, and that may have to refuse or report through xdist."""
    config = session.config
    _split_slot(config)
    _get(session, "testscollected")
    xdist = _XDIST_PLUGIN.find(config)
    if xdist and _get(xdist, "is_xdist_worker", _XDIST)(session):
        _get(config, "workerinput", _XDIST)
        _get(config, "workeroutput", _XDIST)


def check_isolation(session: pytest.Session) -> None:
    _get(_get(session, "_setupstate"), "teardown_exact")
    if session.config.pluginmanager.has_plugin("tmpdir"):
        _get(session.config, "_tmp_path_factory")
    TerminalSwitch(session.config)
    _check_crashes()


def check_tries(config: pytest.Config) -> None:
    _check_crashes()
    check_xfails(config)
    check_subtests()


def check_recording(session: pytest.Session) -> None:
    _get(session.config, "known_args_namespace")
    failure_count(session)
