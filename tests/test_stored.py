"""Files that a release wrote must open in every later one. Add samples; never rewrite them."""

import shutil

from support import REPOSITORY


def test_format_1(project):
    shutil.copytree(REPOSITORY / "tests/stored/1", project.root, dirs_exist_ok=True)
    shard = ["test_m.py::test_a[1]", "test_m.py::test_a[2]"]
    options = ("--splits", 2, "--splitting-algorithm", "setup_aware", "--durations-path", "durations.json")
    assert project("select", *options, "--group", 1, "--test-list", "collected.txt").lines == shard
    assert project("select", "--plan", "run/plan.json", "--group", 1).lines == shard
    assert "3 tests ran exactly once" in project("verify", "run", "--plan", "run/plan.json").out
    assert project("status", "--run", "run").out.count("passed") == 2
    assert "1 shared set-up known" in project("durations", "update", "run").out
