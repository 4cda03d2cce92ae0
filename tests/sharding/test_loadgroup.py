"""Under `--dist loadgroup`, xdist 3.8 and older add `@group` to ids. .ci/run has one such, and the newest."""

import json
import re

import pytest
from support import WAIVES, verified

from shardctl.suite.ids import without_group

SOURCE = """
    import pytest
    in_db = pytest.mark.xdist_group("db")
    def test_a(): pass
    @in_db
    def test_b(): pass
    @in_db
    def test_broken(): assert 0
    @in_db
    @pytest.mark.parametrize("user", ["me@home"])
    def test_c(user): pass
"""
A, B, BROKEN, C = (f"test_a.py::test_{name}" for name in ("a", "b", "broken", "c[me@home]"))


@pytest.mark.parametrize("algorithm", ["least_duration", "duration_based_chunks", "setup_aware"])
@pytest.mark.parametrize("suffix", ["", "@db"])
def test_shards_start_waivers_apply_and_no_key_is_dead(project, algorithm, suffix):
    project.write("pytest.ini", "[pytest]\naddopts = -n1 --dist loadgroup")
    project.write("test_a.py", SOURCE)
    project.write(WAIVES, f"{BROKEN} SKIP (1)\n")
    project.write(".test_durations", {A: 1, B + suffix: 9, BROKEN + suffix: 1, C + suffix: 2})
    project.commit()
    for export in project(
        "command", "--splits", 2, "--splitting-algorithm", algorithm, "--record", "r"
    ).lines:
        assert "warning: " not in project.execute(export).out
    assert verified(project, "r", code=0)["tests"] == 4

    project("durations", "update", "r", "--trust")
    assert json.loads(project.read(".test_durations"))[B] < 9
    health = project("durations", "check", "--format", "json").json
    assert (health["matched"], health["dead"]) == (4, [])


def test_an_existing_commands_workers_may_come_from_tx(project):
    project.write("test_a.py", SOURCE)
    project.write("list.txt", "test_a.py")
    project.write(".test_durations", {A: 2, f"{B}@db": 9, f"{BROKEN}@db": 1, f"{C}@db": 1})
    command = "pytest --splits 2 --group 1 --splitting-algorithm least_duration --dist loadgroup --tx popen"
    selected = project("select", "--pytest-command", command, "--test-list", "list.txt").lines
    output = project.bash(f"{command} -v", code=(0, 1)).out
    assert set(selected) == set(map(without_group, re.findall(r"(?:PASSED|FAILED) (\S+)", output)))
