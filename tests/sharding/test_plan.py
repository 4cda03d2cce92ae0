"""A plan keeps its shards whatever the durations do, and is refused once the suite has changed."""

import pytest
from support import ran

from shardctl.sharding.plan_file import FORMAT


@pytest.fixture
def planned(project):
    """A plan of two shards: test_a.py, and test_b.py, one of whose tests has no duration."""
    project.tests("test_a.py", "test_long")
    project.tests("test_b.py", "test_x", "test_y")
    project.write("test_helpers.py", "")
    project.write(".test_durations", {"test_a.py::test_long": 600, "test_b.py::test_x": 100})
    project.shown = project("plan", "--splits", 2, "-o", "plan.json").out
    project.commands = project("command", "--plan", "plan.json").lines
    return project


def test_it_shows_bars_the_bound_guesses_and_time_outs(planned):
    lines = planned.shown.splitlines()
    full_bar, shorter_bar = (line.count("#") for line in lines[:2])
    assert full_bar == 30
    assert shorter_bar == 22  # 450 s beside 600 s
    assert "lower bound:   10m00s, set by test_a.py::test_long" in lines
    assert "1 of 3 tests, 33% of the time" in planned.shown
    assert "20m a test, 21m a job (a margin of 2 times" in planned.shown


def test_target_time_finds_the_fewest_shards(project):
    project.write("l.txt", "".join(f"t.py::test[{n}]\n" for n in range(5)))
    assert "needs durations" in project.refused("plan", "--test-list", "l.txt", "--target-time", "1h")
    project.write(".test_durations", {f"t.py::test[{n}]": 400 for n in range(5)})
    shards_needed = {"1h": 1, "20m": 2, "14m": 3, "13m": 5}
    for target, splits in shards_needed.items():
        plan = project("plan", "--test-list", "l.txt", "--target-time", target, "--format", "json").json
        assert plan["splits"] == splits
    assert "alone takes 6m40s" in project.refused("plan", "--test-list", "l.txt", "--target-time", "90s")


def test_a_pinned_shard_ignores_new_durations_and_other_files(planned):
    planned.write(".test_durations", "not even JSON")
    planned.write("test_a.py", "raise SystemError")
    expected = ["test_b.py::test_x", "test_b.py::test_y"]
    assert planned("select", "--plan", "plan.json", "--group", 2).lines == expected
    assert list(ran(planned.execute(planned.commands[1], "-v").out)) == expected


@pytest.mark.parametrize(
    ("file", "functions", "cause"),
    [
        ("test_b.py", ["test_x"], "planned tests are missing: test_b.py::test_y"),
        ("test_b.py", ["test_x", "test_y", "test_z"], "never saw these tests: test_b.py::test_z"),
        ("test_helpers.py", ["test_h"], "never saw these tests: test_helpers.py::test_h"),
        ("new/test_c.py", ["test_c"], "gained test files: new/test_c.py"),
    ],
)
def test_a_pinned_shard_refuses_a_changed_suite(planned, file, functions, cause):
    planned.tests(file, *functions)
    assert cause in planned.execute(planned.commands[1], code=2).err


def test_a_module_that_only_the_planner_skipped_is_noticed(project):
    project.tests("test_a.py", "test_a")
    project.write("test_gpu.py", "import pytest\npytest.importorskip('has_a_gpu')\ndef test_g(): pass")
    project("plan", "--splits", 1, "-o", "plan.json")
    project.write("has_a_gpu.py", "")
    assert "test_gpu.py::test_g" in project.execute(project("command", "--plan", "plan.json").out, code=2).err


def test_a_plan_that_was_edited_or_replaced_is_refused(planned):
    text = planned.read("plan.json")
    assert "3 by --splits" in planned.refused("select", "--plan", "plan.json", "--group", 1, "--splits", 3)
    planned.write("plan.json", text.replace("test_b.py::test_x", "test_b.py::test_q"))
    assert "edited or damaged" in planned.refused("select", "--plan", "plan.json", "--group", 1)
    planned.write("plan.json", text.replace(f'"shardctl_plan": {FORMAT}', f'"shardctl_plan": {FORMAT + 1}'))
    assert "Upgrade shardctl" in planned.refused("select", "--plan", "plan.json", "--group", 1)
    planned("plan", "--splits", 2, "-o", "plan.json", "--", "-k", "not long")
    assert "has been replaced" in planned.execute(planned.commands[0], code=2).err


def test_a_saved_list_is_no_new_test_file(planned):
    planned("collect", "-o", "tests.txt")
    planned.execute(planned.commands[0])
    planned.write("test_doc.txt", ">>> 1\n1\n")
    assert "never saw these tests: test_doc.txt" in planned.execute(planned.commands[0], code=2).err
    assert "belong to" in planned.refused("select", "--plan", "plan.json", "--group", 1, "--", "-k", "x")


@pytest.mark.parametrize("other_test", ["", "def test_cpu(): pass"])
def test_every_shard_notices_a_test_that_only_its_machine_defines(project, other_test):
    project.tests("test_a.py", "test_a", "test_b")
    project.write(
        "test_gpu.py", f"import os\nif os.environ.get('GPU'):\n    def test_gpu(): pass\n{other_test}"
    )
    project("plan", "--splits", 2, "--splitting-algorithm", "setup_aware", "-o", "plan.json")
    for command in project("command", "--plan", "plan.json").lines:
        refusal = project.execute(command, env={"GPU": "1"}, code=2).err
        assert "never saw these tests: test_gpu.py::test_gpu" in refusal


@pytest.mark.parametrize(("entry", "file"), [("sub/test_a.py", "sub/test_a.py"), ("sub", "sub/test_new.py")])
def test_every_shard_notices_what_a_lists_entry_has_gained(project, entry, file):
    project.tests("sub/test_a.py", "test_a")
    project.tests("test_b.py", "test_b")
    project.write("l.txt", f"sub/test_a.py::test_a\n{entry}\ntest_b.py::test_b")
    project("plan", "--splits", 2, "--test-list", "l.txt", "-o", "plan.json")
    commands = project("command", "--plan", "plan.json").lines
    project.tests("test_b.py", "test_b", "test_unlisted")
    project.execute(commands[1])
    project.tests(file, "test_a", "test_new")
    for command in commands:
        assert f"{file}::test_new" in project.execute(command, code=2).err


def test_other_shards_files_are_imported_only_once_the_source_has_changed(project):
    project.write("test_a.py", "open('imported', 'w').close()\ndef test_a(): pass")
    project.tests("test_b.py", "test_b")
    project("plan", "--splits", 2, "--splitting-algorithm", "setup_aware", "-o", "plan.json")
    (project / "imported").unlink()
    second = project("command", "--plan", "plan.json").lines[1]
    project.execute(second)
    assert not (project / "imported").exists()
    project.tests("test_a.py", "test_a", "test_new")
    assert "test_a.py::test_new" in project.execute(second, code=2).err


def test_a_plan_keeps_a_bug_that_stands_in_a_lists_comment(project):
    project.tests("test_a.py", "test_a")
    project.write("l.txt", "test_a.py::test_a SKIP # https://bugs.example.com/7")
    project("plan", "--splits", 1, "--test-list", "l.txt", "-o", "plan.json")
    command = project("command", "--plan", "plan.json").out
    assert "1 passed" in project.execute(command, "--shardctl-run-bug=https://bugs.example.com/7").out
