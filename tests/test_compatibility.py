"""One small suite goes through select, command, run, verify, waive and durations update, with each plugin."""

import json
from typing import NamedTuple

import pytest
from support import need_plugin, verified, without_plugins

from shardctl.suite.ids import without_group

COMMON_TESTS = """
    import pytest
    @pytest.fixture(scope="module")
    def shared(): pass
    @pytest.mark.parametrize("n", range(3))
    def test_cases(shared, n): pass
    def test_broken(): assert False
"""
BROKEN = "test_common.py::test_broken"


class Case(NamedTuple):
    module: str
    #: The name by which `-p no:` blocks the plugin in other tests.
    name: str
    #: They pass only if the plugin does its job.
    tests: str
    addopts: str = ""
    files: tuple[tuple[str, str], ...] = ()


def xdist(mode):
    tests = """
        import os, pytest
        @pytest.mark.xdist_group("db")
        @pytest.mark.parametrize("n", range(2))
        def test_in_a_worker(n): assert os.environ["PYTEST_XDIST_WORKER"]
    """
    return Case("xdist", "xdist", tests, f"-n2 --dist {mode}")


DJANGO = Case(
    "pytest_django",
    "django",
    """
    from django.contrib.auth.models import Permission
    from django.test import TestCase, TransactionTestCase
    flushed = []
    class TestFlushes(TransactionTestCase):
        def test_it(self): flushed.append(True)
    class TestNeedsRows(TestCase):
        def test_it(self): assert Permission.objects.exists() and not flushed
    """,
    "--ds=settings",
    files=(
        (
            "settings.py",
            """
            INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes"]
            DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}
            """,
        ),
    ),
)
RANDOMLY = Case(
    "pytest_randomly",
    "randomly",
    "def test_has_a_seed(request): assert isinstance(request.config.option.randomly_seed, int)",
)
ORDER = Case(
    "pytest_order",
    "pytest_order",
    """
    import pytest
    done = []
    @pytest.mark.parametrize("n", [pytest.param(n, marks=pytest.mark.order(n)) for n in (3, 1, 4, 2, 0)])
    def test_in_order(n):
        done.append(n)
        assert done == sorted(done)
    """,
)
COV = Case("pytest_cov", "pytest_cov", "def test_is_measured(cov): assert cov", "--cov=. --cov-fail-under=1")
ASYNCIO = Case(
    "pytest_asyncio",
    "asyncio",
    """
    import asyncio, pytest, pytest_asyncio
    @pytest_asyncio.fixture(scope="module")
    async def server():
        await asyncio.sleep(0.02)
        yield "started"
    @pytest.mark.asyncio
    @pytest.mark.parametrize("n", range(2))
    async def test_is_awaited(server, n): assert server == "started"
    """,
)
RERUNFAILURES = Case(
    "pytest_rerunfailures",
    "rerunfailures",
    """
    tries = []
    def test_passes_at_the_second_try():
        tries.append(True)
        assert len(tries) == 2
    """,
    "--reruns 1",
)
TIMEOUT = Case(
    "pytest_timeout",
    "timeout",
    """
    import time, pytest
    @pytest.mark.timeout(0.2)
    def test_is_interrupted():
        with pytest.raises(pytest.fail.Exception, match="Timeout"):
            time.sleep(30)
    """,
    "--timeout 60",
)
CASES = {
    **{f"xdist-{mode}": xdist(mode) for mode in ("load", "loadscope", "loadfile", "loadgroup", "worksteal")},
    "django": DJANGO,
    "randomly": RANDOMLY,
    "order": ORDER,
    "cov": COV,
    "asyncio": ASYNCIO,
    "rerunfailures": RERUNFAILURES,
    "timeout": TIMEOUT,
}


@pytest.fixture(params=CASES)
def suite(request, project, monkeypatch):
    case = CASES[request.param]
    need_plugin(case.module)
    monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins(case.name))
    project.write("pytest.ini", f"[pytest]\npythonpath = .\naddopts = {case.addopts}")
    project.write("test_common.py", COMMON_TESTS)
    project.write("test_plugin.py", case.tests)
    for name, text in case.files:
        project.write(name, text)
    return project


def test_every_command_works_with_the_plugin(suite):
    split = ("--splits", 2, "--splitting-algorithm", "duration_based_chunks")
    selected = [suite("select", *split, "--group", group).lines for group in (1, 2)]
    tests = sorted(selected[0] + selected[1])
    assert tests == sorted(suite.collected())

    for group, own in enumerate(selected, 1):
        command = suite("command", *split, "--group", group, "--record", "first").out
        suite.execute(command, code=1 if BROKEN in own else 0)
    verdict = verified(suite, "first")
    assert [failure["test"] for failure in verdict["failed"]] == [BROKEN]
    assert (verdict["tests"], verdict["problems"]) == (len(tests), [])

    suite("durations", "update", "first")
    known = set(map(without_group, json.loads(suite.read(".test_durations"))))
    assert sorted({*known, BROKEN}) == tests

    suite("waive", 7, BROKEN)
    for algorithm in ("least_duration", "setup_aware"):
        suite("run", "--splits", 2, "--splitting-algorithm", algorithm)
        assert verified(suite, ".shardctl/latest", code=0)["tests"] == len(tests)
