"""Stages that are emitted together, and runs of only some."""

import pytest
from support import verified


@pytest.fixture
def staged(project):
    """Stage A has two shards, and stage B one."""
    project.tests("test_a.py", "test_a1", "test_a2")
    project.tests("test_b.py", "test_b")
    stages = [{"name": "A", "splits": 2, "args": ["test_a.py"]}, {"name": "B", "args": ["test_b.py"]}]
    project.write("shardctl.yaml", {"stages": stages})
    return project


def emitted(project, comment):
    """The command of each shard that a comment to the bot asks for, by the shard's name."""
    matrix = project("bot", comment, "--format", "matrix", "--record", "r").json
    return {job["stage"]: job["command"] for job in matrix["include"]}


def test_a_silent_stage_is_noticed_without_a_plan(staged):
    commands = emitted(staged, "/bot run")
    staged.bash(commands["A-1"])
    staged.bash(commands["A-2"])
    assert staged("verify", "r", code=1).lines == ["missing shard: B-1", "NOT verified"]
    verified(staged, "r", "--stage-list", "A", code=0)
    staged.bash(commands["B-1"])
    assert verified(staged, "r", code=0)["shards"] == 3


def test_many_stages_keep_commands_short(project):
    project.tests("test_a.py", "test_a")
    project.write("shardctl.yaml", {"stages": [{"name": f"Stage{number}"} for number in range(100)]})
    command = emitted(project, "/bot run")["Stage99-1"]
    project.bash(command)
    found = verified(project, "r")
    assert len(command) < 600
    next_in_the_ring = [f"Stage{number}-1" for number in range(8)]
    assert found["missing_shards"] == next_in_the_ring
    assert found["problems"] == ["91 more stages left no result"]


def test_the_shard_that_unwaive_suggests_can_be_verified(staged):
    staged("waive", 1, "test_a.py::test_a2")
    comment = staged("unwaive", 1, "--all").lines[-1]
    staged.bash(emitted(staged, comment)["A-2"])
    proof = staged("verify", "r", "--stage-list", "A-2").out
    assert proof == "verified: 1 test ran exactly once in 1 shard\n"
    assert verified(staged, "r")["missing_shards"] == ["A-1"]
    assert verified(staged, "r", "--stage-list=A-*")["missing_shards"] == ["A-1"]
    assert verified(staged, "r", "--stage-list=A-2, B")["missing_shards"] == ["B-1"]
    assert "Nearest" in staged.refused("verify", "r", "--stage-list", "A-3")


def test_a_stage_that_has_only_old_results(staged):
    for line in staged("command", "--stage", "B", "--record", "r").lines:
        staged.execute(line)
    staged.write("helper.py", "")
    for line in staged("command", "--stage", "A", "--record", "r").lines:
        staged.execute(line)
    assert verified(staged, "r")["problems"][0].startswith("B (Python 3.")


@pytest.mark.parametrize("changed", ["l.txt", "shardctl.yaml"])
def test_an_old_plan_does_not_answer_for_a_stage_that_has_changed(project, changed):
    project.tests("test_a.py", "test_a", "test_b")
    project.write("l.txt", "test_a.py::test_a")
    project.write("shardctl.yaml", "stages: [{name: A, test-list: l.txt}]")
    project("run", "--stage-list", "A")
    command = project("command", "--plan", ".shardctl/latest/plan-A.json").out
    new_content = {"l.txt": "test_a.py", "shardctl.yaml": "stages: [{name: A}]"}
    project.write(changed, new_content[changed])
    assert f"{changed} has changed" in project.refused("run", "--rerun")
    assert f"{changed} has changed" in project.execute(command, code=2).err
