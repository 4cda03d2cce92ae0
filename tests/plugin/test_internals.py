"""What happens when a new version of pytest or of a plugin lacks a private name that shardctl uses."""

import ast
from importlib.metadata import version

import pytest
from support import REPOSITORY, WAIVES

#: pytest itself still needs its names, so this plugin takes them away from shardctl's code alone.
HIDING = """
import argparse, sys
import pluggy, pytest
from _pytest._code.code import ExceptionRepr
from _pytest.fixtures import FixtureDef, SubRequest
from xdist.workermanage import WorkerController

def hide(cls, hidden):
    real = cls.__getattribute__
    def __getattribute__(self, name):
        if name == hidden and sys._getframe(1).f_globals["__name__"].startswith("shardctl"):
            raise AttributeError(name)
        return real(self, name)
    cls.__getattribute__ = __getattribute__
"""
SUITE = """
    import pathlib, pytest
    @pytest.fixture(scope="module", params=[1])
    def shared(): pass
    def test_first(shared): pathlib.Path("ran").touch()
    def test_second(shared): pass
"""
POOLED_SUITE = """
    import pathlib, pytest
    @pytest.mark.shardctl_resource("a")
    def test_first(shardctl_pool): pathlib.Path("ran").touch()
"""
RECORD = ("--shardctl-record=r",)
SPLIT = ("--splits=1", "--group=1", "--shardctl-platform=any")

#: The class that loses a name, the name, and the package that is to blame.
NEEDED_TO_RECORD = [
    ("pytest.FixtureRequest", "_fixture_defs", "pytest"),
    ("pytest.FixtureRequest", "_arg2fixturedefs", "pytest"),
    ("pytest.Function", "_request", "pytest"),
    ("FixtureDef", "argname", "pytest"),
    ("FixtureDef", "argnames", "pytest"),
    ("FixtureDef", "baseid", "pytest"),
    ("FixtureDef", "addfinalizer", "pytest"),
    ("SubRequest", "param_index", "pytest"),
    ("pytest.Package", "setup", "pytest"),
    ("pytest.Session", "testsfailed", "pytest"),
    ("pytest.Config", "known_args_namespace", "pytest"),
    ("ExceptionRepr", "reprcrash", "pytest"),
    ("argparse.Namespace", "xmlpath", "pytest"),
    ("argparse.Namespace", "setuponly", "pytest"),
    ("argparse.Namespace", "group", "pytest-split"),
]
NEEDED_TO_POOL = [
    ("FixtureDef", "cached_result"),
    ("FixtureDef", "finish"),
    ("SubRequest", "_parent_request"),
]
NEEDED_TO_SPLIT = [
    ("pluggy.HookImpl", "function", "pluggy"),
    ("pluggy.HookImpl", "plugin_name", "pluggy"),
    ("pytest.Session", "testscollected", "pytest"),
]


@pytest.fixture
def changed_pytest(project):
    """Runs pytest on a small suite, after this code has changed it as a new version might."""
    project.write("pkg/__init__.py", "")
    project.write("pkg/test_a.py", SUITE)

    def run(change, *args, code=2):
        project.write("new_version.py", HIDING + change)
        return project.pytest("-p", "new_version", *args, code=code)

    return run


def hide(owner, name):
    return f"hide({owner}, {name!r})\n"


def assert_stopped(project, done, name, package):
    """The message names what is missing, the version and the way out, and no test has run."""
    (message, *_) = [
        line for line in (done.out + done.err).splitlines() if "shardctl: this run needs" in line
    ]
    assert name in message
    assert f"{package} {version(package)} does not have" in message
    assert f"Upgrade shardctl, or go back to an earlier version of {package}." in message
    assert not (project / "ran").exists()


@pytest.mark.parametrize(("owner", "name", "package"), NEEDED_TO_RECORD)
def test_recording_stops_without_a_name(project, changed_pytest, owner, name, package):
    done = changed_pytest(hide(owner, name), *RECORD)
    assert_stopped(project, done, name, package)


@pytest.mark.parametrize(("owner", "name"), NEEDED_TO_POOL)
def test_the_pool_stops_without_a_name(project, changed_pytest, owner, name):
    project.write("pkg/test_a.py", POOLED_SUITE)
    assert_stopped(project, changed_pytest(hide(owner, name)), name, "pytest")


@pytest.mark.parametrize(("owner", "name", "package"), NEEDED_TO_SPLIT)
def test_a_shard_stops_without_a_name(project, changed_pytest, owner, name, package):
    assert_stopped(project, changed_pytest(hide(owner, name), *SPLIT), name, package)


def test_a_plain_run_needs_none_of_them(changed_pytest):
    everything = [*NEEDED_TO_RECORD, *NEEDED_TO_POOL, *NEEDED_TO_SPLIT]
    change = "".join(hide(owner, name) for owner, name, *_ in everything)
    done = changed_pytest(change, "--splits=1", "--group=1", code=0)
    assert "2 passed" in done.out
    assert "shardctl:" not in done.out + done.err


def test_waivers_need_none_of_those_for_recording_and_the_pool(project, changed_pytest):
    project.write(WAIVES, "pkg/test_a.py::test_second SKIP (1)")
    change = "".join(hide(owner, name) for owner, name, *_ in [*NEEDED_TO_RECORD, *NEEDED_TO_POOL])
    assert "1 passed, 1 skipped" in changed_pytest(change, code=0).out


def test_options_of_plugins_that_are_turned_off_are_not_missed(project, changed_pytest):
    project.write(WAIVES, "pkg/test_a.py::test_second SKIP (1)")
    turned_off = [f"-pno:{name}" for name in ("junitxml", "setuponly", "setupplan", "pytest-split", "xdist")]
    assert "1 passed, 1 skipped" in changed_pytest("", *RECORD, *turned_off, code=0).out


def renamed_plugin(name):
    return f"""
register = pytest.PytestPluginManager.register
def register_renamed(self, plugin, name=None):
    return register(self, plugin, "renamed" if name == {name!r} else name)
pytest.PytestPluginManager.register = register_renamed
"""


def test_a_shard_and_the_probe_stop_without_pytest_splits_slot(project, changed_pytest):
    done = changed_pytest(renamed_plugin("pytestsplitplugin"), *SPLIT)
    assert_stopped(project, done, "pytestsplitplugin", "pytest-split")
    project.write("conftest.py", "import new_version")
    project.write("pytest.ini", "[pytest]\npythonpath = .")
    assert "'pytestsplitplugin'" in project.refused("select", "--splits", 1, "--group", 1)


def test_a_shard_stops_if_pluggy_ignores_the_replaced_hook(project, changed_pytest):
    change = """
def set_once(self, name, value):
    if not hasattr(self, name):
        object.__setattr__(self, name, value)
pluggy.HookImpl.__setattr__ = set_once
"""
    assert_stopped(project, changed_pytest(change, *SPLIT), "HookImpl.function", "pluggy")


def test_recording_stops_if_xfails_are_marked_otherwise(project, changed_pytest):
    change = "import _pytest.skipping\n_pytest.skipping.hasattr = lambda report, name: False\n"
    assert_stopped(project, changed_pytest(change, *RECORD), "wasxfail", "pytest")


@pytest.mark.skipif(not hasattr(pytest, "SubtestReport"), reason="pytest has subtests since version 9")
def test_recording_stops_if_subtests_are_marked_otherwise(project, changed_pytest):
    change = "del pytest.SubtestReport.__annotations__['context']\n"
    assert_stopped(project, changed_pytest(change, *RECORD), "context", "pytest")


@pytest.mark.parametrize(
    ("change", "name", "package"),
    [
        pytest.param(renamed_plugin("dsession"), "dsession", "pytest-xdist", id="dsession"),
        pytest.param(
            hide("WorkerController", "workerinput"), "workerinput", "pytest-xdist", id="workerinput"
        ),
        pytest.param(hide("FixtureDef", "baseid"), "baseid", "pytest", id="missed by a worker"),
    ],
)
def test_recording_under_xdist_stops_without_a_name(project, changed_pytest, change, name, package):
    assert_stopped(project, changed_pytest(change, *RECORD, "-n1"), name, package)


def test_a_list_stops_without_pytests_own_grouping(project, changed_pytest):
    project.write("l.txt", "pkg/test_a.py")
    done = changed_pytest(renamed_plugin("funcmanage"), "--shardctl-test-list=l.txt")
    assert_stopped(project, done, "funcmanage", "pytest")


def test_isolation_stops_without_the_temporary_folders(project, changed_pytest):
    project.write("l.txt", "pkg/test_a.py::test_first\npkg/test_a.py::test_second ISOLATION")
    done = changed_pytest(hide("pytest.Config", "_tmp_path_factory"), "--shardctl-test-list=l.txt")
    assert_stopped(project, done, "_tmp_path_factory", "pytest")


def test_a_scheduler_is_checked_for_xdists_names(project, changed_pytest):
    scheduling = """
from shardctl.plugin.internals import check_scheduler
from xdist.scheduler import LoadScheduling
def pytest_xdist_make_scheduler(config, log):
    scheduler = LoadScheduling(config, log)
    check_scheduler(scheduler)
    return scheduler
"""
    done = changed_pytest(scheduling + hide("LoadScheduling", "node2pending"), "-n1")
    assert_stopped(project, done, "node2pending", "pytest-xdist")
    assert "2 passed" in changed_pytest(scheduling, "-n1", code=0).out


PRIVATE_PACKAGES = {"_pytest", "pluggy", "xdist", "pytest_split"}
#: These can mean nothing else, anywhere in shardctl.
PRIVATE_NAMES = {
    *("_arg2fixturedefs", "_fixture_defs", "_fixturedef", "_parent_request", "baseid", "cached_result"),
    *("param_index", "getfixturevalue", "known_args_namespace", "reprcrash", "testsfailed", "wasxfail"),
    *("xmlpath", "pytestsplitplugin", "dsession", "workerinput", "workeroutput", "get_hookimpls"),
    *("testscollected", "cov_fail_under", "WorkerInteractor"),
}
#: These are pytest's in the plugin, and may be everyday words elsewhere.
PRIVATE_IN_PLUGIN = {
    "argname",
    "argnames",
    "context",
    "finish",
    "lf",
    "stepwise",
    "longrepr",
}
#: Public, in spite of their underscores.
OF_THE_STANDARD_LIBRARY = {"_asdict", "_replace", "_exit", "_current_frames"}


def private_name_in(node, is_in_plugin):
    """The private name that this node of a syntax tree uses, if any."""
    forbidden = PRIVATE_NAMES | PRIVATE_IN_PLUGIN if is_in_plugin else PRIVATE_NAMES
    match node:
        case ast.alias(name=module) | ast.ImportFrom(module=str(module)):
            if module.partition(".")[0] in PRIVATE_PACKAGES:
                return module
        case ast.Attribute(attr=name) | ast.Constant(value=str(name)) if name in forbidden:
            return name
        case ast.Attribute(attr=name, value=owner) if is_in_plugin:
            is_private = name.startswith("_") and not name.endswith("__")
            if is_private and ast.unparse(owner) != "self" and name not in OF_THE_STANDARD_LIBRARY:
                return name
    return None


def private_names_in(file):
    is_in_plugin = file.is_relative_to(REPOSITORY / "shardctl/plugin")
    nodes = ast.walk(ast.parse(file.read_bytes()))
    return {private_name_in(node, is_in_plugin) for node in nodes} - {None}


def test_only_one_file_knows_private_names():
    found = {file: private_names_in(file) for file in (REPOSITORY / "shardctl").rglob("*.py")}
    assert found.pop(REPOSITORY / "shardctl/plugin/internals.py") >= PRIVATE_NAMES | PRIVATE_IN_PLUGIN
    assert {file: names for file, names in found.items() if names} == {}
