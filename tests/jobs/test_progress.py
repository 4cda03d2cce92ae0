"""What `run` shows while it goes on."""

import re

import pytest
from job_support import held_body, let_go
from terminal import on_a_terminal

from shardctl.cli import output
from shardctl.cli.progress.lines import ProgressLines

#: One at a time, of which the first fails a test and is then held.
RUN = ["run", "--splits", 3, "--splitting-algorithm", "duration_based_chunks", "-j", 1, "--timeout", "60s"]
#: What only the live display has.
LIVE = r"\d/\d|shards done|of 6 tests|\^C"


@pytest.fixture
def held(project):
    project.tests("test_a.py", "test_" + "語" * 30, body="assert 0")
    project.tests("test_b.py", "test_b", body=held_body())
    project.tests("test_c.py", "test_c", "test_d", "test_e", "test_f")
    return project


def test_a_log_gets_a_line_now_and_then(held, monkeypatch):
    notes = []

    def let_go_after_the_failure(*messages):
        notes.extend(messages)
        if any(note.startswith("1 of 6 tests, 1 failed, 0 of 3 shards done after ") for note in messages):
            let_go(held)

    monkeypatch.setattr(ProgressLines, "progress_interval", 0)
    monkeypatch.setattr(output, "note", let_go_after_the_failure)
    held(*RUN, code=1)
    assert "shard-1: running" in notes
    assert any(note.startswith("4 of 6 tests, 1 failed, 2 of 3 shards done") for note in notes)


def test_a_terminal_is_redrawn_in_place(held):
    with on_a_terminal(held, *RUN) as terminal:
        terminal.wait_to_see(
            r"shard-1  \[#{10} {10}\]  1/2  \S+s, 1 failed\n"
            r"shard-2  \[ {20}\]  0/2  waiting, --jobs is 1\n"
            r"shard-3 .*\n"
            r"failed: test_a.py::test_語+\n"
            r"1 of 6 tests, 1 failed, 0 of 3 shards done after "
        )
        let_go(held)
        assert terminal.exit_code() == 1
        screen = "\n".join(terminal.lines())
    assert not re.search(LIVE, screen.partition("shard    results")[0])
    assert re.search(
        r"run \S+\nshardctl: shard-1: failed in .*\n.*shard-2: passed.*\n.*shard-3: passed", screen
    )
    assert "FAILED: 5 passed, 1 failed in 3 shards" in screen


@pytest.mark.parametrize(("columns", "rows"), [(100, 24), (31, 24), (24, 3)])
def test_ctrl_c_leaves_nothing_behind_at_any_size(held, columns, rows):
    with on_a_terminal(held, *RUN, columns=columns, rows=rows) as terminal:
        terminal.wait_to_see("1 of 6 tests, 1 failed")
        terminal.press(b"\x03")
        assert terminal.exit_code() == 130
        unwrapped = "".join(terminal.lines())
    cancelled = r"(shardctl: shard-\d: cancelled( in \S+)? \(by SIGINT\)){3}"
    assert re.search(rf"shardctl: run [-\w]+{cancelled}shard    results", unwrapped)
    assert not re.search("of 6 tests", unwrapped)


def test_after_a_pause_it_draws_below_what_the_shell_wrote(held):
    with on_a_terminal(held, *RUN) as terminal:
        terminal.wait_to_see("1 of 6 tests, 1 failed")
        terminal.pause()
        terminal.press(b"fg\n")
        terminal.wait_to_see("fg\n")
        terminal.resume()
        terminal.wait_to_see("(?s)fg\n.*1 of 6 tests, 1 failed")
        let_go(held)
        assert terminal.exit_code() == 1


def test_a_dumb_terminal_gets_plain_lines(held):
    with on_a_terminal(held, *RUN, term="dumb") as terminal:
        terminal.wait_to_see("shardctl: shard-1: running")
        let_go(held)
        assert terminal.exit_code() == 1
        assert b"\x1b" not in terminal.received
