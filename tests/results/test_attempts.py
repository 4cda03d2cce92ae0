"""Which attempt's result stands, with real pytest processes."""

import json
import subprocess

import pytest
from support import WAIVES, verified, wait_for, without_plugins

FAILS_ON_DEMAND = "assert not os.environ.get('FAIL'), 'on demand'"
#: A plugin that sets this machine's clock, as shardctl reads it.
SKEW = "import time\nreal = time.time\ntime.time = lambda: real() + 600\nfrom shardctl.plugin import meter"


@pytest.fixture
def command(project):
    project.tests("test_a.py", "test_a", body=FAILS_ON_DEMAND)
    return project("command", "--splits", 1, "--record", "r").out


def failures(found, kind="failed"):
    return [(failure["test"], *failure["machine"]) for failure in found[kind]]


def test_a_pass_on_another_machine_hides_no_failure(project, command):
    project.execute(command, env={"SHARDCTL_PLATFORM": "H100", "FAIL": "1"}, code=1)
    project.execute(command, env={"SHARDCTL_PLATFORM": "A100"})
    assert project("verify", "r", code=1).lines == [
        "failed: test_a.py::test_a (shard-1 on H100)",
        "NOT verified",
    ]
    project.execute(command, env={"SHARDCTL_PLATFORM": "H100"})
    assert failures(verified(project, "r", code=0), "flaky") == [("test_a.py::test_a", "H100")]
    assert (
        "flaky: test_a.py::test_a (shard-1 on H100), which first failed with: Assert"
        in project("report", "r").out
    )


def test_each_environment_must_be_complete_but_machines_may_differ(project):
    project.tests("test_a.py", "test_a", "test_b")
    old, new = (
        project("command", "--splits", 2, "--record", "r", "--platform", tag).lines
        for tag in ("py310", "py312")
    )
    for line, machine in ((old[0], "node1"), (new[0], "node1"), (new[1], "node2")):
        project.execute(line, env={"SHARDCTL_PLATFORM": machine})
    assert verified(project, "r")["missing_shards"] == ["shard-2 [py310]"]
    project.execute(old[1])
    assert verified(project, "r", code=0)["tests"] == 4


@pytest.mark.parametrize("ending", ["assert 0", "os._exit(1)", "os.kill(os.getpid(), 9)"])
def test_ranks_that_overlap_are_one_attempt(project, ending):
    first = "open('up', 'w').close()\n        while not os.path.exists('go'): time.sleep(0.02)"
    project.tests(
        "test_a.py", "test_a", body=f"if os.environ.get('FIRST'):\n        {first}\n        {ending}"
    )
    command = project("command", "--splits", 1, "--record", "r", "--format", "shell").out
    with subprocess.Popen(["bash", "-c", f"FIRST=1 {command}"], cwd=project.root, stdout=subprocess.DEVNULL):
        wait_for((project / "up").exists)
        project.bash(command)
        project.write("go", "")
    assert failures(verified(project, "r")) == [("test_a.py::test_a",)]
    project.bash(command)
    assert failures(verified(project, "r", code=0), "flaky") == [("test_a.py::test_a",)]


def test_a_rank_that_starts_after_another_has_ended(project, command):
    project.execute(command, env={"SLURM_PROCID": "0", "FAIL": "1"}, code=1)
    project.execute(command, env={"SLURM_PROCID": "1"})
    assert verified(project, "r")["failed"]


def test_records_that_were_found_count_before_clocks(project, command):
    project.write("fast_clock.py", SKEW)
    fast = {"PYTHONPATH": ".", "PYTEST_PLUGINS": "fast_clock"}
    project.execute(command, env=fast)
    project.execute(command, env={"FAIL": "1"}, code=1)
    starts = sorted(
        json.loads(path.read_text().split("\n")[0])["header"]["started"] for path in (project / "r").iterdir()
    )
    assert starts[1] - starts[0] > 500 and verified(project, "r")["failed"]


def test_the_cis_attempt_number_counts_before_clocks(project, command):
    def attempt(number, **env):
        ci = {"GITHUB_RUN_ID": "7", "GITHUB_RUN_ATTEMPT": str(number)}
        project.execute(command.replace("record=r", f"record=r{number}"), env=ci | env, code=None)

    attempt(3)
    attempt(2, FAIL="1")
    attempt(1)
    assert verified(project, "r2", "r3", code=0)["flaky"]
    assert verified(project, "r1", "r2")["failed"]


def test_clocks_come_last_and_say_so(project, command):
    project.execute(command, env={"FAIL": "1"}, code=1)
    project.execute(command.replace("record=r", "record=again"))
    assert "only clocks say that again/" in project("verify", "r", "again").err


def test_a_waiver_clears_a_failure_while_it_lasts_but_a_skip_does_not(project):
    project.tests("test_a.py", "test_a", body="import pytest; assert os.environ.get('NO_GPU'); pytest.skip()")
    command = project("command", "--splits", 1, "--record", "r").out
    project.execute(command, code=1)
    project.execute(command, env={"NO_GPU": "1"})
    assert verified(project, "r")["failed"]
    project("waive", 1, "test_a.py::test_a")
    project.execute(command)
    assert verified(project, "r", code=0)["flaky"] == []
    project.write(WAIVES, "")
    assert verified(project, "r")["failed"]


def test_an_old_skip_does_not_vouch_for_a_test_that_was_unwaived(project, command):
    project("waive", 1, "test_a.py::test_a")
    project.execute(command)
    project("unwaive", 1, "--all")
    assert verified(project, "r")["problems"] == ["no longer waived, and not run since: test_a.py::test_a"]


@pytest.mark.parametrize("made_again", [False, True])
def test_a_rerun_after_a_durations_refresh(project, made_again):
    project.tests("test_a.py", "test_a", "test_b", "test_c", "test_d")
    project.tests("test_b.py", "test_flaky", body=FAILS_ON_DEMAND)
    first, second = project("command", "--splits", 2, "--record", "r").lines
    project.execute(first, env={"FAIL": "1"}, code=1)
    project.execute(second)
    project.write(".test_durations", dict.fromkeys(project.collected(), 1) | {"test_b.py::test_flaky": 9})
    project.execute(project("command", "--splits", 2, "--record", "r").lines[0] if made_again else first)
    found = verified(project, "r", code=0)
    assert (found["tests"], failures(found, "flaky")) == (5, [("test_b.py::test_flaky",)])


EXITS = {
    "cov": ("", "--cov=. --cov-fail-under=100", "exited 1"),
    "abort": ("import atexit, os\natexit.register(os.abort)", "", "did not exit"),
    "os._exit": ("import atexit, os\natexit.register(lambda: os._exit(3))", "", "exited 3"),
    "unconfigure": ("def pytest_unconfigure(): raise OSError", "", "exited 3"),
    "status": ("def pytest_sessionfinish(session): session.exitstatus = 7", "-n 1", "exited 7"),
}


@pytest.mark.parametrize("kind", EXITS)
def test_passing_tests_do_not_hide_how_pytest_ended(project, kind):
    source, options, reason = EXITS[kind]
    project.tests("test_a.py", "test_a")
    project.write("early.py", f"{source}\ndef unused():\n    pass")  # loaded before shardctl's plugin
    project("plan", "--splits", 1, "-o", "plan.json")
    command = project("command", "--plan", "plan.json", "--record", "r").out
    env = {"PYTHONPATH": ".", "PYTEST_ADDOPTS": without_plugins("pytest_cov")}
    assert project.execute(command, f"-p early {options} --junitxml=j.xml", env=env, code=None).code
    for results in ("r", "j.xml"):
        (problem,) = verified(project, results, "--plan", "plan.json")["problems"]
        assert reason in problem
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
    program = (
        "import os, pytest; pytest.main(['--shardctl-record=r']); assert not os.system('shardctl verify r')"
    )
    assert "verified: 1 test" in project.run("python", "-c", program).out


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


def test_a_waiver_from_another_file_is_looked_up_there(project):
    project.tests("test_a.py", "test_a", body="assert 0")
    project.write("merged.txt", "test_a.py SKIP (1)")
    project.pytest("--shardctl-record=r", "--shardctl-waives-file=merged.txt")
    assert project("verify", "r").err == ""
    project.write("merged.txt", "")
    verified(project, "r")
    (project / "merged.txt").unlink()
    assert "cannot be looked up here" in project("verify", "r").err


def test_pytests_cache_cannot_shrink_a_run(project):
    project.tests("test_a.py", "test_a")
    project.write("pytest.ini", "[pytest]\naddopts = --lf")
    env = {"PYTEST_ADDOPTS": without_plugins("cacheprovider")}
    assert "--lf and --sw" in project.run("shardctl", "run", "--splits", 1, env=env, code=2).err


def test_a_collection_error_is_not_cleared_by_a_run_of_other_files(project):
    project.write("test_a.py", "import os\nassert not os.environ.get('FAIL')\ndef test_a(): pass")
    project.tests("test_b.py", "test_b")
    project.pytest("test_a.py", "--shardctl-record=r", env={"FAIL": "1"}, code=2)
    project.pytest("test_b.py", "--shardctl-record=r")
    assert "test_a.py failed to collect" in verified(project, "r")["problems"][0]
    project.pytest("--shardctl-record=r")
    verified(project, "r", code=0)
