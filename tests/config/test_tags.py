"""A platform tag that no stage has is refused, wherever it is typed or configured."""

import pytest

STAGES = "platforms: {sm90: }\nstages: [{name: GB200-Torch, splits: 2, test-list: l.txt}]\n"
FROM_A_LIST = ("--splits", 1, "--test-list", "l.txt")


@pytest.fixture
def listed(project):
    project.write("shardctl.yaml", STAGES)
    project.write("l.txt", "t.py::test[a]\nt.py::test[b]")
    return project


@pytest.mark.parametrize(
    "args",
    [
        ("select", "--stage", "GB200-Torch-1", "--platform", "B200"),
        ("command", *FROM_A_LIST, "--platform", "sm90,B200"),
        ("plan", *FROM_A_LIST, "--platform", "B200"),
        ("run", "--stage-list", "GB200-Torch", "--dry-run", "--platform", "B200"),
        ("bot", "/bot run --gpu-type B200"),
        ("bot", "/bot run --stage-list GB200-Torch --gpu-type B200"),
    ],
)
def test_a_typed_tag(listed, args):
    error = listed.refused(*args)
    assert "platform 'B200'" in error
    assert "Nearest: GB200" in error


def test_the_tags_of_stages_shards_and_machines_are_known(listed):
    assert listed("command", *FROM_A_LIST, "--platform", "GB200,GB200-Torch,GB200-Torch-2,sm90").out


def test_without_stages_any_tag_will_do(listed):
    listed.write("shardctl.yaml", "slurm: {B200: {partition: big}}")
    assert "B200" in listed("command", *FROM_A_LIST, "--platform", "B200").out


@pytest.mark.parametrize(
    ("key", "cause"), [("B200", "Nearest: GB200"), ("GB200-Torch-2", "Name its stage, GB200-Torch")]
)
def test_a_slurm_key_that_no_job_has(listed, key, cause):
    listed.write("shardctl.yaml", f"{STAGES}slurm: {{default: {{}}, GB200: {{}}, sm90: {{}}, {key}: {{}}}}")
    error = listed.refused("stages", "list")
    assert f"shardctl.yaml:3: slurm.{key}: " in error
    assert cause in error
