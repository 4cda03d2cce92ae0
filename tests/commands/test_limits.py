"""A command that could not honour ISOLATION or a time limit is never made."""

import pytest
from support import without_plugins

ONE = ("--splits", 1, "--group", 1)
OWN_OPTION = "def pytest_addoption(parser): parser.addoption('--test-list')"


@pytest.fixture
def isolated(suite):
    suite.write("l.txt", "test_a.py::test_a\ntest_a.py::test_b ISOLATION\n")
    return suite


def launch_with(project, launcher, **stage):
    stage = {"name": "A", "splits": 2, "test-list": "l.txt", "launcher": launcher.split(), **stage}
    project.write("shardctl.yaml", {"stages": [stage]})


@pytest.mark.parametrize(
    "launcher",
    [
        "mpirun -n 2",
        "/opt/mpi/bin/mpiexec.hydra",
        "torchrun --nproc-per-node 2 -m",
        "python -m torch.distributed.run -m",
        "srun",
        "srun --ntasks=16",
        "srun -n1 --mpi=pmix",
        "nice -n 1 srun",
        "conda run -n deepspeed deepspeed",
        "uv run --no-sync accelerate launch -m",
        "time -p mpirun",
    ],
)
def test_ranks_cannot_isolate_in_any_shard(isolated, launcher):
    launch_with(isolated, launcher)
    for shard in ("A-1", "A-2"):
        assert "cannot join the ranks" in isolated.refused("command", "--stage", shard)
    assert "cannot join the ranks" in isolated.refused("bot", "/bot run", "--format", "matrix")


@pytest.mark.parametrize(
    "launcher",
    [
        "nice",
        "srun -n 1",
        "srun --ntasks=1 --mpi=none",
        "conda run -n deepspeed",
        "conda run --prefix=/envs/deepspeed",
        "uv run --with accelerate",
        "env CACHE=/tmp/deepspeed",
        "srun -n 1 -J torchrun",
    ],
)
def test_one_process_can(isolated, launcher):
    launch_with(isolated, launcher)
    assert launcher in isolated("command", "--stage", "A-1").out


def test_ranks_need_no_refusal_without_isolation(isolated):
    launch_with(isolated, "mpirun", args=["--shardctl-no-isolation"])
    assert "mpirun" in isolated("command", "--stage", "A-1").out
    launch_with(isolated, "mpirun")
    isolated.write("l.txt", "test_a.py::test_a\ntest_a.py::test_b TIMEOUT (1)\n")
    assert "mpirun" in isolated("command", "--stage", "A-1").out


def test_isolation_needs_the_plugin(isolated):
    isolated.write("conftest.py", OWN_OPTION)
    isolated.write("shardctl.yaml", "pytest: {test-list-option: --test-list}")
    refusal = isolated.refused("command", *ONE, "--test-list", "l.txt", "--no-guard")
    assert "ISOLATION, on test_a.py::test_b, needs shardctl's plugin" in refusal


def test_isolation_needs_a_list_that_the_plugin_can_read(isolated):
    isolated.write("conftest.py", OWN_OPTION)
    command = "pytest --test-list=/far/l.txt --splits 1 --group 1"
    with_list = ("command", "--test-list", "l.txt", "--pytest-command")
    assert "on another host" in isolated.refused(*with_list, command)
    for way_out in ("--shardctl-test-list=/far/all.txt", "--shardctl-no-isolation"):
        assert way_out in isolated(*with_list, f"{command} {way_out}").out


def test_without_the_plugin_a_stages_limit_needs_pytest_timeout(project, monkeypatch):
    project.tests("test_a.py", "test_a", body="time.sleep(600)")
    project.write("shardctl.yaml", "stages: [{name: A, test-timeout: 1s}]")
    unguarded = ("command", "--stage", "A-1", "--no-guard")
    assert "from pytest-timeout" in project.execute(project(*unguarded).out, "-p no:shardctl", code=1).out

    monkeypatch.setenv("PYTEST_ADDOPTS", f"{without_plugins()} -p no:timeout")
    assert "put --timeout=1 into" in project.refused(*unguarded)
