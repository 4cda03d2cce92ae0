"""A command's exit status is its verdict, whoever reads its output."""

import os
import subprocess

import pytest

COMMANDS = {
    "verify .shardctl/latest": 0,
    "verify half": 1,
    "verify missing": 2,
    "verify --no-such-option": 2,
    "waivers overlay main": 0,
    "--help": 0,
}


@pytest.fixture
def broken_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def shell(project, line, pipe):
    words = ["bash", "-c", f"shardctl {line}".replace("PIPE", str(pipe))]
    return subprocess.run(words, cwd=project.root, pass_fds=[pipe], capture_output=True, text=True)


@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&- >&- 2>&-", ">&PIPE", "2>&PIPE", "2>/dev/full"])
def test_the_exit_status_is_the_verdict(project, broken_pipe, redirection):
    project.tests("test_a.py", "test_a", "test_b")
    project.commit(waives="test_a.py::test_b SKIP (1)\n")
    assert shell(project, f"run --splits 2 {redirection}", broken_pipe).returncode == 0
    (project / "half").symlink_to(".shardctl/latest/results/shard-1")
    for command, status in COMMANDS.items():
        done = shell(project, f"{command} {redirection}", broken_pipe)
        assert done.returncode == status, command
        assert "Traceback" not in done.stderr
        assert "Exception" not in done.stderr


def test_a_result_that_could_not_be_written_is_an_error(project, broken_pipe):
    project.tests("test_a.py", "test_a")
    done = shell(project, "command --splits 1 >/dev/full", broken_pipe)
    assert done.returncode == 2
    assert done.stderr.endswith("No space left on device\n")
    assert "Exception" not in done.stderr


def test_a_closed_stdin_is_empty(project, broken_pipe):
    done = shell(project, "waive 1 - <&-", broken_pipe)
    assert done.returncode == 2
    assert done.stderr.startswith("shardctl: error: ")
