"""How often a job starts its launcher."""

import pytest

#: Notes each launch of a shard, and starts two ranks. Collecting needs only one.
MPIRUN = """
    #!/bin/bash
    [ -n "$SHARDCTL_RUN" ] || exec "$@"
    echo >> launches
    export LAUNCH=$(wc -l < launches)
    "$@" & "$@" && wait $!
"""
NOTE_THE_LAUNCH = (
    "print(os.environ['PYTEST_CURRENT_TEST'][11:17], os.environ['LAUNCH'], file=open('ran', 'a'))"
)


@pytest.mark.parametrize(
    ("args", "launches"),
    [
        ([], {"test_b 1", "test_a 2", "test_c 2"}),
        (["--shardctl-no-isolation"], {"test_a 1", "test_b 1", "test_c 1"}),
    ],
)
def test_ranks_are_launched_again_for_an_isolated_test(project, args, launches):
    project.write("mpirun", MPIRUN).chmod(0o755)
    project.write("shardctl.yaml", {"pytest": {"launcher": ["./mpirun"], "args": args}})
    project.tests("test_a.py", "test_a", "test_b", "test_c", body=NOTE_THE_LAUNCH)
    project.write("l.txt", "test_a.py::test_a\ntest_a.py::test_b ISOLATION\ntest_a.py::test_c")
    project("run", "--splits", 1, "--test-list", "l.txt")
    once_on_each_rank = sorted([*launches, *launches])
    assert sorted(project.read("ran").splitlines()) == once_on_each_rank
