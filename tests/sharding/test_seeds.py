"""pytest-randomly shuffles the tests before pytest-split sees them."""

import re

import pytest
from support import WAIVES, need_plugin, ran, without_plugins

TESTS = [f"test_{file}.py::test_{number}" for file in "abc" for number in range(4)]
CHUNKS = ("--splits", 2, "--splitting-algorithm", "duration_based_chunks")


@pytest.fixture(autouse=True)
def shuffled(project, monkeypatch):
    need_plugin("pytest_randomly")
    monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins("randomly"))
    for file in "abc":
        project.tests(f"test_{file}.py", *(f"test_{number}" for number in range(4)))
    project.commit()


def seeds_in(text):
    return set(re.findall(r"--randomly-seed=(\d+)", text))


def run_all(project, exports):
    return [test for export in exports for test in ran(project.execute(export, "-v").out)]


def test_all_shards_get_one_seed_that_is_new_and_printed(project):
    done = project("command", *CHUNKS)
    (seed,) = seeds_in(done.out)
    assert seeds_in(done.err) == {seed}
    assert sorted(run_all(project, done.lines)) == TESTS
    assert seeds_in(project("command", *CHUNKS).out) != {seed}
    assert project("command", *CHUNKS, "--", f"--randomly-seed={seed}").out == done.out


def test_jobs_that_each_ask_for_their_own_group_share_a_split(project):
    exports = [project("command", *CHUNKS, "--group", group).out for group in (1, 2)]
    selected = [test for group in (1, 2) for test in project("select", *CHUNKS, "--group", group).lines]
    assert run_all(project, exports) == selected
    assert sorted(selected) == TESTS
    project.tests("test_d.py", "test_0")
    assert seeds_in(project("command", *CHUNKS, "--group", 1).out) != seeds_in(exports[0])


@pytest.mark.parametrize(
    ("make", "use"), [(("plan", "--splits", 2), "--plan"), (("collect",), "--test-list")]
)
def test_a_plan_and_a_collected_list_keep_their_seed(project, make, use):
    project(*make, "-o", "kept")
    done = project("command", "--splits", 2, use, "kept")
    assert seeds_in(done.out) == seeds_in(project.read("kept")) != set()
    assert sorted(run_all(project, done.lines)) == TESTS


def test_a_hand_written_list_decides_the_shards_and_the_seed_their_order(project):
    project.write("list.txt", "\n".join(TESTS))
    options = (*CHUNKS, "--test-list", "list.txt", "--group", 1, "--", "--randomly-seed=1")
    first = run_all(project, project("command", *options).lines)
    assert first == project("select", *options).lines
    assert first != sorted(first) == TESTS[: len(first)]


def test_no_seed_is_added_if_the_user_has_one_or_turns_the_plugin_off(project):
    assert not seeds_in(project("command", *CHUNKS, "--", "-p", "no:randomly").out)
    project.write("pytest.ini", "[pytest]\naddopts = --randomly-seed 5")
    assert not seeds_in(project("command", *CHUNKS).out)


def test_what_nobody_can_predict_is_refused(project):
    assert "cache" in project.refused("command", *CHUNKS, "--", "--randomly-seed=last")
    unseeded = "pytest --splits 2 --group 1"
    assert "--randomly-seed" in project.refused("select", "--pytest-command", unseeded)
    selected = project("select", "--pytest-command", f"{unseeded} --randomly-seed=3").lines
    assert selected == project.collected("--splits=2", "--group=1", "--randomly-seed=3")


def declare_stage(project, keys):
    project.write("shardctl.yaml", f"stages: [{{name: A, splits: 3, {keys}}}]")
    project.write("exact.txt", "\n".join(TESTS))
    project.write("files.txt", "test_a.py\ntest_b.py")
    project.write("distinct.json", {test: seconds for seconds, test in enumerate(TESTS, 1)})


def shards_under_other_seeds(project, test):
    """Each commit gives the stage another seed."""
    holding = set()
    for number in range(3):
        project.write("fix.txt", str(number))
        project.commit()
        jobs = project("bot", "/bot run", "--format", "matrix").json["include"]
        holding |= {job["stage"] for job in jobs if test in ran(project.bash(f"{job['command']} -v").out)}
    return holding


@pytest.mark.parametrize(
    "keys",
    [
        "splitting-algorithm: duration_based_chunks",
        "splitting-algorithm: duration_based_chunks, test-list: files.txt",
        "splitting-algorithm: least_duration",  # the files' functions have the same names
        "splitting-algorithm: setup_aware",
    ],
)
def test_the_whole_stage_is_named_if_the_next_seed_can_move_a_test(project, keys):
    declare_stage(project, keys)
    project("waive", 1, TESTS[0])
    whole_stage = '/bot run --stage-list "A"'
    located = project("which", TESTS[0])
    assert located.lines[-1] == whole_stage
    assert "any of its shards" in located.err
    for option in (f"--test {TESTS[0]}", "--bug 1"):
        assert project("bot", f"/bot run {option}").json["stages"] == ["A-1", "A-2", "A-3"]
    assert whole_stage in project("unwaive", 1, "--all").out


@pytest.mark.parametrize(
    "keys",
    [
        "splitting-algorithm: duration_based_chunks, args: [--randomly-seed=7]",
        "splitting-algorithm: duration_based_chunks, test-list: exact.txt",
        "durations: distinct.json",
    ],
)
def test_a_shard_is_named_if_every_seed_gives_it_the_test(project, keys):
    declare_stage(project, keys)
    named = project("which", TESTS[5], "--format", "json").json["stages"]
    assert set(named) == shards_under_other_seeds(project, TESTS[5])
    assert len(named) == 1


def test_a_waiver_for_one_shard_is_found_wherever_this_seed_puts_its_test(project):
    declare_stage(project, "splitting-algorithm: duration_based_chunks")
    project.write(WAIVES, "".join(f"full:A-{bug}/{TESTS[0]} SKIP ({bug})\n" for bug in (1, 2, 3)))
    for bug in (1, 2, 3):
        assert project("which", "--bug", bug, "--format", "json").json["stages"] == ["A"]
