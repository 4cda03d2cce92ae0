"""ISOLATION under a plain pytest command."""

import json
import signal
import subprocess
import sys
from xml.etree import ElementTree

import psutil
import pytest
from failures import failed, failed_as, reported
from job_support import held_body, wait_for_held
from support import WAIVES, ran, wait_for, without_plugins

LIST = "--shardctl-test-list=l.txt"
RESULTS = ("--shardctl-record=r", "--junitxml=j.xml")
NOTE_THE_PROCESS = "print(os.getpid(), file=open('pids', 'a'))"


def isolate(project, *functions, markers=""):
    """List all of test_a.py, with these functions in isolation."""
    lines = [f"test_a.py::{function} ISOLATION {markers}" for function in functions]
    project.write("l.txt", "\n".join([*lines, "test_a.py"]))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_child_is_fresh_and_comes_before_all_other_tests(project):
    project.write(
        "test_a.py",
        """
        import os, sys
        seen = []
        def note(name):
            print(name, os.getpid(), len(seen), "test_b" in sys.modules, file=open("log", "a"))
            seen.append(name)
        def test_first(): note("first")
        def test_second(): note("second")
        def test_third(): note("third")
        """,
    )
    project.tests("test_b.py", "test_b")
    project.write("l.txt", "test_b.py\ntest_a.py::test_first\ntest_a.py::test_second ISOLATION\ntest_a.py")
    done = project.pytest(LIST, "-v", "-s", "--")
    assert done.out.count("test session starts") == done.out.count("4 passed") == 1
    second, first, third = (line.split() for line in project.read("log").splitlines())
    assert [second[0], *second[2:]] == ["second", "0", "False"]
    assert second[1] != first[1] == third[1]


def test_it_can_be_turned_off(project):
    project.tests("test_a.py", "test_a", "test_b", body=NOTE_THE_PROCESS)
    isolate(project, "test_a")
    project.pytest(LIST, "--shardctl-no-isolation")
    assert len(set(project.read("pids").split())) == 1


@pytest.mark.parametrize(
    ("args", "variable", "conftest"),
    [
        (["-p", "shardctl"], "", ""),
        (["-p", "shardctl.plugin"], "", ""),
        ([], "shardctl.plugin", ""),
        ([], "", "pytest_plugins = ['shardctl.plugin']"),
    ],
)
def test_a_child_starts_without_a_warning_however_the_plugin_is_loaded(project, args, variable, conftest):
    project.write("conftest.py", conftest)
    project.tests("test_a.py", "test_a", "test_b", body=NOTE_THE_PROCESS)
    isolate(project, "test_a")
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": variable}
    project.pytest("-p", "pytest-split", *args, "-Werror::pytest.PytestAssertRewriteWarning", LIST, env=env)
    assert len(set(project.read("pids").split())) == 2


def test_each_outcome_is_told_as_without_isolation(project):
    project.write(
        "test_a.py",
        """
        import warnings, pytest
        @pytest.fixture
        def bad_end():
            yield
            raise OSError("in the teardown")
        def test_passes(record_property):
            record_property("where", pytest.ExitCode)
            warnings.warn("take care", DeprecationWarning)
        def test_fails(): print("some output"); assert 1 == 2
        def test_skips(): pytest.skip("not here")
        def test_ends_badly(bad_end): pass
        def test_expected(): assert 0
        def test_waived(): assert 0
        """,
    )
    project.write(WAIVES, "test_a.py::test_expected XFAIL (1)\ntest_a.py::test_waived SKIP (2)")
    isolate(project, *(f"test_{n}" for n in ("passes", "fails", "skips", "ends_badly", "expected", "waived")))

    def told(folder, *args):
        files = (f"--shardctl-record={folder}/r", f"--junitxml={folder}/j.xml")
        lines = project.pytest(LIST, "-v", "-ra", "--splits=1", "--group=1", *files, *args, code=1).lines
        cases = ElementTree.parse(project / folder / "j.xml").iter("testcase")
        parts = [(part.tag, part.get("message"), part.get("value")) for case in cases for part in case.iter()]
        text = [line for line in lines[:-1] if "generated xml" not in line]
        report = reported(project, f"{folder}/r")
        return text, parts, report["headline"], report["failures"], report["waived"]

    assert told("child") == told("plain", "--shardctl-no-isolation")


def test_a_child_that_goes_wrong_fails_its_test_and_no_other(project):
    project.write(
        "test_a.py",
        """
        import atexit, os, signal, pytest
        def test_killed(): os.kill(os.getpid(), signal.SIGKILL)
        def test_leaves(): os._exit(0)
        def test_ends_pytest(): pytest.exit("enough", returncode=0)
        def test_crashes_at_exit(): atexit.register(os._exit, 1)
        def test_fails_and_exits_0(): atexit.register(os._exit, 0); assert 0
        def test_other(): pass
        """,
    )
    wrong = [
        "test_killed",
        "test_leaves",
        "test_ends_pytest",
        "test_crashes_at_exit",
        "test_fails_and_exits_0",
    ]
    isolate(project, *wrong)
    assert "5 failed, 1 passed" in project.pytest(LIST, *RESULTS, code=1).out
    assert failed(project).keys() == failed(project, "j.xml").keys() == set(wrong)
    assert "signal 9 (Killed) during the test" in failed(project)["test_killed"]["message"]
    assert failed(project)["test_killed"]["where"] == "test_a.py:2"
    assert "exited 1 after the test" in failed(project)["test_crashes_at_exit"]["message"]


def test_a_child_that_cannot_collect_says_why(project):
    project.write("test_a.py", "import os\nos.mkdir('only-once')\ndef test_a(): pass")
    isolate(project, "test_a")
    done = project.pytest(LIST, code=1)
    assert "before the test began" in done.out
    assert "FileExistsError" in done.out


def test_a_child_that_hangs_has_timed_out(project):
    project.write(
        "test_a.py",
        """
        import threading, time
        def test_sleeps(): time.sleep(600)
        def test_never_exits(): threading.Thread(target=time.sleep, args=[600]).start()
        def test_other(): pass
        """,
    )
    isolate(project, "test_sleeps", "test_never_exits", markers="TIMEOUT (0.01)")
    assert "2 failed, 1 passed" in project.pytest(LIST, *RESULTS, code=1).out
    for results in ("r", "j.xml"):
        assert failed_as(project, results) == {"test_sleeps": "timeout", "test_never_exits": "timeout"}


@pytest.mark.parametrize("timer", ["-pno:timeout", "--timeout-method=thread"])
def test_a_childs_start_is_no_part_of_its_limit(project, timer):
    project.write("test_a.py", "import time\ntime.sleep(1)\ndef test_a(): pass")
    isolate(project, "test_a", markers="TIMEOUT (0.015)")
    assert "1 passed" in project.pytest(LIST, timer).out


def test_exitfirst_stops_after_a_child(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c", body="assert 0")
    isolate(project, "test_a", "test_b")
    assert ran(project.pytest(LIST, "-xv", code=1).out) == {"test_a.py::test_a": "FAILED"}


@pytest.mark.parametrize(
    ("number", "status", "tears_down"),
    [(signal.SIGINT, 2, True), (signal.SIGTERM, -signal.SIGTERM, False), (signal.SIGKILL, -9, False)],
)
def test_a_signal_to_the_parent_ends_the_child_too(project, number, status, tears_down):
    fixture = "import pytest\n@pytest.fixture(autouse=True)\ndef server():\n    yield\n    open('down', 'w')"
    project.write("conftest.py", fixture)
    project.tests("test_a.py", "test_a", "test_b", body=held_body())
    isolate(project, "test_a")
    program = "import signal, pytest; signal.signal(2, signal.default_int_handler); exit(pytest.main())"
    command = [sys.executable, "-c", program, LIST, "--shardctl-record=r"]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) as parent:
        (child,) = wait_for_held(project, 1)
        parent.send_signal(number)
        assert parent.wait() == status
    assert (project / "down").exists() == tears_down
    wait_for(lambda: is_gone(child))
    assert failed(project)["test_a"]["outcome"] == "died"


def test_what_a_child_leaves_running_ends_with_it(project):
    leak = "import subprocess; print(subprocess.Popen(['sleep', '600']).pid, file=open('pid', 'w'))"
    project.tests("test_a.py", "test_a", body=leak)
    isolate(project, "test_a")
    project.pytest(LIST)
    wait_for(lambda: is_gone(int(project.read("pid"))))


def test_a_worker_gives_up_its_fixtures_for_a_child_that_takes_its_name(project):
    project.write(
        "conftest.py",
        """
        import os, pytest
        @pytest.fixture(scope="session", autouse=True)
        def exclusive(worker_id):
            assert worker_id == "gw0"
            os.mkdir("taken")
            yield
            os.rmdir("taken")
        """,
    )
    for name in "ab":
        project.tests(f"test_{name}.py", "test_own", "test_other", body=NOTE_THE_PROCESS)
    project.write(
        "l.txt", "test_a.py::test_own ISOLATION\ntest_b.py::test_own ISOLATION\ntest_a.py\ntest_b.py"
    )
    assert "4 passed" in project.pytest(LIST, "-n1", "--dist=loadfile", *RESULTS).out
    first_child, worker, second_child, same_worker = project.read("pids").split()
    assert len({first_child, worker, second_child}) == 3
    assert worker == same_worker
    project("verify", "r")
    assert reported(project, "j.xml")["headline"].endswith("4 passed in 1 shard")


@pytest.mark.parametrize(
    ("plugin", "options"),
    [
        ("rerunfailures", ["--reruns=1"]),
        ("rerunfailures", ["--reruns=1", "-n1"]),
        ("pytest-retry", ["--retries=1"]),
        ("pytest-retry", ["--retries=1", "-n1"]),
        ("flaky", ["--force-flaky"]),
    ],
)
def test_a_retry_in_a_child_is_flaky(project, plugin, options):
    project.tests("test_a.py", "test_a", body="if not os.path.exists('tried'): open('tried', 'w'); assert 0")
    isolate(project, "test_a")
    project.pytest(LIST, *options, *RESULTS, env={"PYTEST_ADDOPTS": without_plugins(plugin)})
    for results in ("r", "j.xml"):
        assert len(reported(project, results)["flaky"]) == 1


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="pytest has subtests since version 9")
def test_subtests_count_as_they_do_in_the_child(project):
    project.write(
        "test_a.py",
        """
        import os
        def test_always(subtests):
            with subtests.test(): assert 0
        def test_once(subtests):
            with subtests.test():
                if not os.path.exists("tried"): open("tried", "w"); assert 0
        """,
    )
    isolate(project, "test_always", "test_once")
    project.pytest(LIST, "--reruns=1", "-k", "once")
    project.pytest(LIST, "--reruns=1", "--shardctl-record=r", code=1)
    assert failed(project).keys() == {"test_always"}


@pytest.mark.parametrize(
    "command",
    [
        "pytest --cov=lib --cov-fail-under=100 {list}",
        "pytest --cov=lib --cov-fail-under=100 -n1 {list}",
        "coverage run --source=lib -m pytest {list} && coverage report --fail-under=100",
    ],
)
def test_a_childs_coverage_counts(project, command):
    project.write("lib.py", "def one():\n    return 1\ndef two():\n    return 2\n")
    project.write("test_a.py", "import lib\ndef test_one(): lib.one()\ndef test_two(): lib.two()")
    isolate(project, "test_one")
    done = project.bash(command.format(list=LIST), env={"PYTEST_ADDOPTS": without_plugins("pytest_cov")})
    assert done.out.count("TOTAL") == 1
    assert [path.name for path in project.root.glob(".coverage*")] == [".coverage"]


def test_a_child_leaves_the_parents_files_alone(project):
    project.write("test_a.py", "def test_a(tmp_path): (tmp_path / 'kept').touch()\ntest_b = test_c = test_a")
    isolate(project, "test_a", "test_b")
    project.pytest(LIST, "--basetemp=temp", "--store-durations")
    assert len({path.resolve() for path in project.root.glob("temp/**/kept")}) == 3
    assert len(json.loads(project.read(".test_durations"))) == 3


def test_a_childs_set_ups_are_learnt(project, learn_setups):
    project.write(
        "test_a.py",
        """
        import time, pytest
        @pytest.fixture(scope="session")
        def model(): time.sleep(0.2)
        def test_a(model): pass
        """,
    )
    isolate(project, "test_a")
    project.pytest(LIST, "--shardctl-record=r")
    assert "model" in str(learn_setups())
