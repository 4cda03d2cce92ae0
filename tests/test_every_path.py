"""One suite behaves the same under `command`, `bot`, a plan and `run`."""

import pytest
from failures import failed_as
from support import REPOSITORY, WAIVES, verified, without_plugins

STAGE = "H100-Unit"
BLOCK = "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())"
SUITE = f"""
    import os, time, pytest
    @pytest.fixture(autouse=True)
    def note_the_process(request):
        print(request.node.name, os.getpid(), file=open("ran", "a"))
    def test_plain(): pass
    def test_alone(): pass
    def test_crashes(): os._exit(0)
    def test_slow(): time.sleep(600)
    def test_stuck(): {BLOCK}; time.sleep(600)
    def test_waived(): assert 0
    def test_expected(): assert 0
    def test_lifted(): assert 0
    def test_lifted_alone(): assert 0
"""
LIST = """
    test_a.py::test_plain
    test_a.py::test_alone ISOLATION
    test_a.py::test_crashes ISOLATION
    test_a.py::test_slow TIMEOUT (0.01)
    test_a.py::test_stuck TIMEOUT (0.01) ISOLATION
    test_a.py::test_waived ISOLATION
    test_a.py::test_expected ISOLATION
    test_a.py::test_lifted
    test_a.py::test_lifted_alone ISOLATION
"""
WAIVERS = """
    test_a.py::test_expected XFAIL (1)
    test_a.py::test_lifted SKIP (7)
    test_a.py::test_lifted_alone XFAIL (7)
    test_a.py::test_waived SKIP (1)
"""
OWN_TIMEOUT_OPTION = "def pytest_addoption(parser): parser.addoption('--timeout', type=int)\n"


def lifting(bug):
    if bug:
        return ["--", f"--shardctl-run-bug={bug}"]
    return []


def run_all(project, commands):
    for command in commands:
        project.bash(command, code=1)
    return "results"


def by_command(project, bug=None):
    options = ("--stage", STAGE, "--record", "results", "--format", "shell")
    return run_all(project, project("command", *options, *lifting(bug)).lines)


def by_bot(project, bug=None):
    comment = f"/bot run --stage-list {STAGE}"
    if bug:
        comment += f" --bug {bug}"
    matrix = project("bot", comment, "--record", "results", "--format", "matrix").json
    return run_all(project, [job["command"] for job in matrix["include"]])


def by_plan(project, bug=None):
    project("plan", "--stage", STAGE, "-o", "plan.json", *lifting(bug))
    options = ("--plan", "plan.json", "--record", "results", "--format", "shell")
    return run_all(project, project("command", *options).lines)


def by_run(project, bug=None):
    project("run", "--stage-list", STAGE, *lifting(bug), code=1)
    return ".shardctl/latest"


@pytest.fixture(params=[by_command, by_bot, by_plan, by_run])
def path(request, project, monkeypatch):
    """Runs the stage as after a plain install, which has no pytest-timeout. Gives the results' folder."""
    monkeypatch.setenv("PYTEST_ADDOPTS", f"{without_plugins()} -p no:timeout")
    project.write(".gitignore", "ran\nplan.json\nresults\noutput\n")
    return request.param


def use_the_examples_conftest(project):
    """Its parser would take ISOLATION for a part of the id, and so drop the test. Gives its settings."""
    example = REPOSITORY / "examples/own-conftest/tests"
    project.write("simple_lists.py", (example / "simple_lists.py").read_bytes())
    project.write("conftest.py", (example / "integration/conftest.py").read_bytes())
    return {
        "test-list-option": "--test-list",
        "waives-file-option": "--waives-file",
        "args": ["--test-prefix={stage}"],
    }


@pytest.mark.parametrize("applied_by", ["shardctl", "conftest"])
def test_markers_waivers_and_lifted_waivers(project, path, applied_by):
    settings = {"stages": [{"name": STAGE, "test-list": "l.txt"}]}
    if applied_by == "conftest":
        settings["pytest"] = use_the_examples_conftest(project)
    project.write("shardctl.yaml", settings)
    project.write("test_a.py", SUITE)
    project.write("l.txt", LIST)
    project.write(WAIVES, WAIVERS)
    project.commit()

    results = path(project, bug=7)

    assert failed_as(project, results) == {
        "test_crashes": "failed",
        "test_slow": "timeout",
        "test_stuck": "timeout",
        "test_lifted": "failed",
        "test_lifted_alone": "failed",
    }
    verdict = verified(project, results)
    assert (verdict["tests"], verdict["missing"], verdict["doubled"]) == (9, {}, {})
    by_process = {}
    for line in project.read("ran").splitlines():
        test, process = line.split()
        by_process.setdefault(process, []).append(test)
    assert list(by_process.values()) == [
        ["test_alone"],
        ["test_crashes"],
        ["test_stuck"],
        ["test_expected"],
        ["test_lifted_alone"],
        ["test_plain", "test_slow", "test_lifted"],
    ]


def test_a_stages_limit_needs_no_list_and_leaves_a_conftest_its_own_option(project, path):
    stage = {"name": STAGE, "test-timeout": "1s", "args": ["--timeout=77"]}
    project.write("shardctl.yaml", {"stages": [stage]})
    project.write("conftest.py", OWN_TIMEOUT_OPTION)
    project.write(
        "test_a.py",
        f"""
        import time
        def test_option(pytestconfig): assert pytestconfig.getoption("--timeout") == 77
        def test_slow(): time.sleep(600)
        def test_stuck(): {BLOCK}; time.sleep(600)
        def test_never(): pass
        """,
    )
    project.commit()

    results = path(project)

    assert failed_as(project, results) == {"test_slow": "timeout", "test_stuck": "timeout"}
    assert list(verified(project, results)["missing"]) == ["test_a.py::test_never"]
