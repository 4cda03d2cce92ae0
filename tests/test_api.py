"""`shardctl.api`, as a launcher uses it."""

import pytest

from shardctl import api


def test_the_python_api(project):
    project.write("l.txt", "t.py::test[a] TIMEOUT (5)\nt.py::test[b] TIMEOUT (90), ISOLATION\n")
    project.write("d.json", {"t.py::test[a]": 1, "t.py::test[b]": 9})
    request = api.Request(
        splits=2, group=1, split_group=1, test_list="l.txt", durations_path="d.json", cwd=project.root
    )
    (test,) = api.select(request, expect_one=True).tests
    assert test.id == "t.py::test[b]"
    assert test.params == "b"
    assert test.estimate == 9
    assert test.timeout == 90
    assert test.isolation is True
    assert api.command(request).argv[-4:] == ("--splits", "2", "--group", "1")
    assert [one.group for one in api.commands(request._replace(group=None, split_group=None))] == [1, 2]
    with pytest.raises(api.ShardctlError, match="--split-group is 2"):
        api.select(request._replace(split_group=2))
