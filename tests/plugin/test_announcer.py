"""A shard's exit status is right, whatever other plugins and conftests do at the end of a run."""

import pytest
from support import without_plugins

EXITS_AT_ONCE = """
    import os, sys
    def pytest_sessionfinish(exitstatus):
        sys.stdout.flush()
        os._exit(int(exitstatus))
"""


@pytest.fixture
def hasty(project):
    project.write("pytest.ini", "[pytest]")
    project.write("suite/deep/conftest.py", EXITS_AT_ONCE)
    project.tests("suite/deep/test_a.py", "test_a", "test_b")
    return project


def test_a_conftest_that_exits_as_the_session_finishes(hasty):
    assert hasty("select", "--splits", 3, "--group", 1).lines == ["suite/deep/test_a.py::test_a"]
    for export in hasty("command", "--splits", 3, "--record", "results").lines:  # the third is empty
        hasty.execute(export)
    hasty("verify", "results")
    hasty("run", "--splits", 3)


def test_such_a_conftest_hides_neither_a_refusal_nor_a_collection_error(hasty):
    export = hasty("command", "--splits", 1).out
    hasty.tests("suite/deep/test_b.py", "test_new")
    assert "refused to start" in hasty.execute(export, code=2).err
    hasty.write("suite/deep/test_b.py", "import no_such_module")
    assert "no_such_module" in hasty.refused("select", "--splits", 1, "--group", 1)


@pytest.mark.parametrize("more", ["", "-n 1"])
def test_an_empty_shard_is_not_held_to_a_minimum_of_coverage(project, monkeypatch, more):
    monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins("pytest_cov"))
    project.write("pytest.ini", "[pytest]\naddopts = --cov=. --cov-fail-under=100")
    project.write("test_a.py", "def test_a():\n    pass\ndef unused():\n    pass\n")
    full, empty = project("command", "--splits", 2).lines
    assert "Coverage failure" not in project.execute(empty, more).out
    assert (project / ".coverage").exists()
    assert "Coverage failure" in project.execute(full, more, code=1).out


def test_workers_that_die_while_they_collect_are_no_empty_shard(project):
    project.write("test_a.py", "import os\nif 'PYTEST_XDIST_WORKER' in os.environ:\n    os._exit(1)")
    project.tests("test_b.py", "test_b")
    export = project("command", "--splits", 1).out
    assert project.execute(export, "-n 1 --max-worker-restart=0", code=None).code != 0
