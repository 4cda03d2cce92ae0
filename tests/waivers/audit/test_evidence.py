"""Which results count as a pass, and which keep a waiver whatever else has passed."""

import pytest
from auditing import RESULTS, pruned, reasons_to_go, trial
from support import WAIVES, without_plugins


def test_passes_from_before_the_waiver_prove_nothing(project):
    project.tests("test_t.py", "test_a")
    project.pytest("--shardctl-record=runs")
    project.write(WAIVES, "test_t.py::test_a SKIP (1)\n")
    assert reasons_to_go(project, "runs", "--min-runs", 1) == {}


@pytest.mark.parametrize("results", [RESULTS, "j.xml"])
@pytest.mark.parametrize(
    ("body", "is_clean"),
    [
        pytest.param("assert 'again' in globals() or globals().update(again=1)", False, id="second try"),
        pytest.param("import atexit; atexit.register(os.abort)", False, id="crash at exit"),
        pytest.param("pass", True, id="clean"),
    ],
)
def test_only_clean_passes_count(waived, body, is_clean, results):
    waived.tests("test_a.py", "test_a", body=body)
    with_retries = without_plugins("pytest-retry")
    trial(waived, "--retries=1", "--junitxml=j.xml", code=None, PYTEST_ADDOPTS=with_retries)
    assert bool(pruned(waived, results)) == is_clean


def test_a_skipped_subtest_is_no_clean_pass(waived):
    waived.write("test_a.py", "import pytest\ndef test_a(subtests):\n    with subtests.test(): pytest.skip()")
    trial(waived)
    assert pruned(waived, RESULTS) == []


def test_passes_under_another_waiver_do_not_count(waived):
    trial(waived)
    waived("waive", 2, "test_a.py::test_a", "--relink")
    assert (
        "made under the waiver for 1" in waived("waivers", "audit", RESULTS, "--offline", "--min-runs=1").err
    )
    waived.commit(waives="")
    waived.commit(waives="test_a.py::test_a SKIP (1)\n")
    assert pruned(waived, RESULTS) == []


@pytest.mark.parametrize(("scope", "expected"), [("module", []), ("function", ["test_a.py::test_a"])])
def test_a_shared_fixtures_teardown_error_counts_against_its_tests(waived, scope, expected):
    source = f"""
        import pytest
        @pytest.fixture(scope="{scope}")
        def server(request):
            yield
            assert request.node.name == "test_a"
        def test_a(server): pass
        def test_z(server): pass
    """
    waived.write("test_a.py", source)
    trial(waived, code=1)
    assert pruned(waived, RESULTS) == expected


@pytest.mark.parametrize("classname", ["tests.test_a", "elsewhere.test_a"])
def test_a_failure_in_junit_keeps_the_waiver_whether_or_not_its_id_is_found(project, classname):
    project.write("app/pytest.ini", "[pytest]")
    project.tests("app/tests/test_a.py", "test_a", body="assert not os.environ.get('FAIL')")
    project.write(WAIVES, "app/tests/test_a.py::test_a SKIP (1)\n")
    trial(project, "app")
    project.pytest("app", "-p", "no:shardctl", "--junitxml=j.xml", env={"FAIL": "1"}, code=1)
    failure = project.write(f"{RESULTS}/j.xml", project.read("j.xml").replace("tests.test_a", classname))
    assert pruned(project, RESULTS) == []
    failure.unlink()
    assert pruned(project, RESULTS) == ["app/tests/test_a.py::test_a"]


@pytest.mark.parametrize("trouble", ["import missing", "os.abort()"])
def test_a_platform_that_never_collected_is_unknown(waived, trouble):
    source = f"""
        import os
        if os.environ['SHARDCTL_PLATFORM'] == 'B': {trouble}
        def test_a(): pass
    """
    waived.write("test_a.py", source)
    trial(waived, SHARDCTL_PLATFORM="A")
    trial(waived, SHARDCTL_PLATFORM="B", code=None)
    assert pruned(waived, RESULTS) == []
