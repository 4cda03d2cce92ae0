"""`verify` on real runs: whether the shards together ran every test once."""

import shutil

import pytest
from support import verified, without_plugins

KILL = "os.path.exists('kill') and os.kill(os.getpid(), 9)"


@pytest.fixture
def suite(project):
    """Seven tests. The fifth kills its process if there is a file named `kill`."""
    project.tests("test_a.py", "test_1", "test_2", "test_5", "test_6")
    project.tests("test_b.py", "test_3", body=KILL)
    project.tests("test_c.py", "test_4", "test_7")
    return project


def test_a_killed_shard_is_named_and_its_rerun_completes_the_plan(suite):
    suite("plan", "--splits", 2, "-o", "plan.json")
    first, second = suite("command", "--plan", "plan.json", "--record", "r").lines
    suite.write("kill", "")
    suite.execute(first, code=(137, -9))
    assert verified(suite, "r", "--plan", "plan.json")["missing_shards"] == ["shard-2"]
    suite.execute(second)
    for plan in ([], ["--plan", "plan.json"]):
        found = verified(suite, "r", *plan)
        assert found["missing"] == {"test_c.py::test_7": "shard-1"}
        (failure,) = found["failed"]
        assert failure["test"] == "test_b.py::test_3"
        assert failure["outcome"] == "died"
    (suite / "kill").unlink()
    suite("durations", "update", "r")
    suite.execute(suite("command", "--plan", "plan.json", "--group", 1, "--record", "r").out)
    flaky, proof = suite("verify", "r", "--plan", "plan.json").lines
    assert flaky.startswith("flaky: test_b.py::test_3 (shard-1)")
    assert proof == "verified: 7 tests ran in 2 shards, 3 of them more than once"


def test_digests_prove_the_whole_without_a_plan(suite):
    commands = suite("command", "--splits", 3, "--record", "r").lines
    suite.execute(commands[0], "-n 2")
    suite.execute(commands[1])
    assert verified(suite, "r")["missing_shards"] == ["shard-3"]
    suite.execute(commands[2])
    shutil.copytree(suite / "r", suite / "copy")
    assert verified(suite, "r", "copy", code=0)["tests"] == 7
    suite.write(".test_durations", {"test_c.py::test_7": 9, "test_a.py::test_1": 1})
    suite.execute(suite("command", "--splits", 3, "--group", 3, "--record", "r").out)
    found = verified(suite, "r")
    assert "different splits" in found["problems"][0]
    assert found["doubled"]


def test_plain_pytest_split_shards_that_saw_different_durations(suite):
    options = ("--splits", 2, "--splitting-algorithm=least_duration", "--shardctl-record=r")
    suite.pytest(*options, "--group", 1)
    suite.write(".test_durations", dict.fromkeys(suite.collected(), 1) | {"test_a.py::test_2": 9})
    suite.pytest(*options, "--group", 2)
    assert "do not hold the tests that were split" in verified(suite, "r")["problems"][0]


def test_a_shard_that_refused_or_failed_to_collect_is_no_proof(suite):
    (command,) = suite("command", "--splits", 1, "--record", "r").lines
    suite.execute(command)
    suite.write("test_new.py", "import missing")
    suite.execute(command, code=2)
    assert "test_new.py failed to collect" in verified(suite, "r")["problems"][0]
    (suite / "empty").mkdir()
    assert verified(suite, "empty")["problems"] == ["there are no results"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.xml", "<testsuite", "not JUnit XML"),
        ("r.xml", "<html/>", "not JUnit XML"),
        ("r.jsonl", "{}\n", "not a shardctl record"),
        ("r.jsonl", '{"shardctl_record": 1}\n[1]\n', "damaged"),
        ("r.jsonl", '{"shardctl_record": 9}\n', "Upgrade"),
    ],
)
def test_bad_results(project, name, text, cause):
    project.write(name, text)
    assert cause in project.refused("verify", name)


def test_an_old_record_does_not_vouch_for_a_shard_that_never_started(suite):
    (command,) = suite("command", "--splits", 1, "--record", "r").lines
    (suite / "r").mkdir()
    suite.execute(command, "--setup-plan")
    assert verified(suite, "r")["problems"] == ["there are no results"]
    suite.execute(command)
    suite.execute(command, "--no-such-option", code=4)
    assert verified(suite, "r")["problems"] == ["shard-1: pytest ended before it had collected its tests"]


def test_a_second_result_within_one_run_hides_no_failure(project):
    project.tests("test_a.py", "test_a", body="assert os.environ['PYTEST_XDIST_WORKER'] == 'gw1'")
    project.pytest("-n", 2, "--dist", "each", "--shardctl-record=r", code=1)
    found = verified(project, "r")
    assert list(found["doubled"]) == ["test_a.py::test_a"]
    assert [failure["test"] for failure in found["failed"]] == ["test_a.py::test_a"]


def test_ids_that_a_hook_renames_after_the_split(suite):
    rename = "item._id = type(item._id).parse('S/' + item.nodeid)"
    if pytest.version_tuple < (9,):
        rename = "item._nodeid = 'S/' + item.nodeid"
    conftest = f"""
        import pytest
        @pytest.hookimpl(wrapper=True)
        def pytest_collection_modifyitems(items):
            yield
            for item in items:
                {rename}
    """
    suite.write("conftest.py", conftest)
    suite("plan", "--splits", 1, "-o", "plan.json")
    assert suite("select", "--plan", "plan.json", "--group", 1).lines == suite.collected()
    suite.execute(suite("command", "--plan", "plan.json", "--record", "r").out, "--junitxml=j.xml")
    for results in ("r", "j.xml"):
        assert verified(suite, results, "--plan", "plan.json", code=0)["tests"] == 7


def test_pytests_cache_cannot_shrink_a_run(project):
    project.tests("test_a.py", "test_a")
    project.write("pytest.ini", "[pytest]\naddopts = --lf")
    env = {"PYTEST_ADDOPTS": without_plugins("cacheprovider")}
    assert "--lf and --sw" in project.run("shardctl", "run", "--splits", 1, env=env, code=2).err
