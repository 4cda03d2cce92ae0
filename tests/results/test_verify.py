import shutil

import pytest
from support import verified

KILL = "os.path.exists('kill') and os.kill(os.getpid(), 9)"


@pytest.fixture
def suite(project):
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
        assert [(f["test"], f["outcome"]) for f in found["failed"]] == [("test_b.py::test_3", "died")]
    (suite / "kill").unlink()
    suite("durations", "update", "r")
    suite.execute(suite("command", "--plan", "plan.json", "--group", 1, "--record", "r").out)
    flaky, proof = suite("verify", "r", "--plan", "plan.json").lines
    assert flaky.startswith("flaky: test_b.py::test_3 (shard-1)")
    assert proof == "verified: 7 tests ran exactly once in 2 shards"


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
    assert "different splits" in found["problems"][0] and found["doubled"]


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


def test_reruns_subtests_teardowns_and_crashed_workers(project):
    source = """
        import os, pytest, unittest
        tries = []
        @pytest.mark.flaky(reruns=2)
        def test_flaky():
            tries.append(1)
            assert len(tries) == 3
        @pytest.fixture
        def bad_end():
            yield
            raise OSError("late")
        def test_teardown(bad_end): pass
        class T(unittest.TestCase):
            def test_sub(self):
                with self.subTest(): self.fail()
        def test_crash(): os._exit(1)
    """
    project.write("test_a.py", source)
    project.pytest("-n", 1, "--shardctl-record=r", code=1)
    failed = {f["test"].rpartition("::")[2]: f["outcome"] for f in verified(project, "r")["failed"]}
    assert failed == {"test_teardown": "failed", "test_sub": "failed", "test_crash": "died"}


def test_junit_ids_are_exact_or_unmatched(project):
    project.write(
        "a.b/test_x.py",
        "import pytest\nclass TestC:\n  @pytest.mark.parametrize('x', "
        "['p.q::r/s'])\n  def test_t(self, x): pass",
    )
    project.tests("test_y.py", "test_u")
    project("plan", "--splits", 2, "-o", "plan.json")
    for number, line in enumerate(project("command", "--plan", "plan.json").lines):
        project.execute(line, f"--junitxml=xml/{number}.xml")
    assert verified(project, "xml", "--plan", "plan.json", code=0)["tests"] == 2
    assert "--plan" in project.refused("verify", "xml")
    project("durations", "update", "xml")
    assert "a.b/test_x.py::TestC::test_t[p.q::r/s]" in project.read(".test_durations")

    project.tests("test_z.py", "test_new")
    project.pytest("--junitxml=xml/all.xml")
    found = verified(project, "xml", "--plan", "plan.json")
    assert (len(found["doubled"]), list(found["unplanned"])) == (2, ["test_z.py::test_new"])
    (project / "test_z.py").unlink()
    assert "no id found for test_z.test_new" in verified(project, "xml", "--plan", "plan.json")["problems"][0]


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
    assert list(found["doubled"]) == [failure["test"] for failure in found["failed"]] == ["test_a.py::test_a"]


def test_ids_that_a_hook_renames_after_the_split(suite):
    rename = "item._id = type(item._id).parse('S/' + item.nodeid)"
    if pytest.version_tuple < (9,):
        rename = "item._nodeid = 'S/' + item.nodeid"
    hook = f"def pytest_collection_modifyitems(items):\n    yield\n    for item in items: {rename}"
    suite.write("conftest.py", f"import pytest\n@pytest.hookimpl(wrapper=True)\n{hook}")
    suite("plan", "--splits", 1, "-o", "plan.json")
    assert suite("select", "--plan", "plan.json", "--group", 1).lines == suite.collected()
    suite.execute(suite("command", "--plan", "plan.json", "--record", "r").out, "--junitxml=j.xml")
    for results in ("r", "j.xml"):
        assert verified(suite, results, "--plan", "plan.json", code=0)["tests"] == 7


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_a_record_with_other_line_ends_and_no_last_one(project, end):
    project.tests("test_a.py", "test_a")
    project.pytest("--shardctl-record=r")
    (record,) = (project / "r").iterdir()
    record.write_bytes(record.read_text().strip().replace("\n", end).encode())
    assert "1 test ran exactly once" in project("verify", "r").out
