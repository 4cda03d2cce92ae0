"""What goes wrong in a real pytest process besides its tests, and what clears it."""

from typing import NamedTuple

import pytest
from support import verified, without_plugins


class BadExit(NamedTuple):
    #: What `verify` must say of it.
    reason: str
    plugin_source: str = ""
    options: str = ""


BAD_EXITS = {
    "cov": BadExit("exited 1", options="--cov=. --cov-fail-under=100"),
    "abort": BadExit("did not exit", "import atexit, os\natexit.register(os.abort)"),
    "os._exit": BadExit("exited 3", "import atexit, os\natexit.register(lambda: os._exit(3))"),
    "unconfigure": BadExit("exited 3", "def pytest_unconfigure(): raise OSError"),
    "status": BadExit(
        "exited 7", "def pytest_sessionfinish(session): session.exitstatus = 7", options="-n 1"
    ),
}


@pytest.mark.parametrize("kind", BAD_EXITS)
def test_passing_tests_do_not_hide_how_pytest_ended(project, kind):
    bad_exit = BAD_EXITS[kind]
    project.tests("test_a.py", "test_a")
    # It is loaded before shardctl's plugin, and its unused function keeps the coverage under 100%.
    project.write("early.py", f"{bad_exit.plugin_source}\ndef unused():\n    pass")
    project("plan", "--splits", 1, "-o", "plan.json")
    command = project("command", "--plan", "plan.json", "--record", "r").out
    env = {"PYTHONPATH": ".", "PYTEST_ADDOPTS": without_plugins("pytest_cov")}
    done = project.execute(command, f"-p early {bad_exit.options} --junitxml=j.xml", env=env, code=None)
    assert done.code != 0
    for results in ("r", "j.xml"):
        (problem,) = verified(project, results, "--plan", "plan.json")["problems"]
        assert bad_exit.reason in problem
    project.execute(command)
    verified(project, "r", code=0)


@pytest.mark.parametrize("hook", ["pytest_sessionfinish", "pytest_unconfigure"])
def test_a_suite_that_leaves_by_os_exit(project, hook):
    project.tests("test_a.py", "test_a", body="import pickle; assert pickle.loads(pickle.dumps(os._exit))")
    project.write("conftest.py", f"import os\ndef {hook}(): os._exit(0)")
    project.pytest("--shardctl-record=r")
    verified(project, "r", code=0)


def test_a_program_that_calls_pytest_can_verify_before_it_ends(project):
    project.tests("test_a.py", "test_a")
    program = [
        "import os, pytest",
        "pytest.main(['--shardctl-record=r'])",
        "assert not os.system('shardctl verify r')",
    ]
    assert "verified: 1 test" in project.run("python", "-c", "\n".join(program)).out


def test_a_record_that_is_cut_off_is_never_green(project, command):
    project.execute(command)
    (record,) = (project / "r").iterdir()
    whole = record.read_bytes().rstrip()
    for size in range(0, len(whole), 37):
        record.write_bytes(whole[:size])
        verified(project, "r")


def test_a_shared_fixtures_teardown_error_is_not_cleared_by_its_last_test_alone(project):
    source = """
        import pytest
        @pytest.fixture(scope="session")
        def leaks():
            yield (leaked := [])
            assert not leaked
        def test_a(leaks): leaks.append(1)
        def test_b(leaks): pass
    """
    project.write("test_a.py", source)
    project("run", "--splits", 1, code=1)
    assert "failed: test_a.py::test_b" in project("run", "--rerun", code=1).out


def test_a_collection_error_is_not_cleared_by_a_run_of_other_files(project):
    project.write("test_a.py", "import os\nassert not os.environ.get('FAIL')\ndef test_a(): pass")
    project.tests("test_b.py", "test_b")
    project.pytest("test_a.py", "--shardctl-record=r", env={"FAIL": "1"}, code=2)
    project.pytest("test_b.py", "--shardctl-record=r")
    assert "test_a.py failed to collect" in verified(project, "r")["problems"][0]
    project.pytest("--shardctl-record=r")
    verified(project, "r", code=0)
