import pytest

MARKED = """
    import pytest
    pytestmark = pytest.mark.{}
    def test_1(): pass
    def test_2(): pass
"""


@pytest.mark.parametrize("algorithm", ["least_duration", "duration_based_chunks"])
def test_a_split_that_parts_what_the_setting_binds_is_refused(project, algorithm):
    project.tests("test_a.py", "test_1", "test_2")
    project.write("shardctl.yaml", "together: [test_a.py]")
    error = project.refused("command", "--splits", 2, "--splitting-algorithm", algorithm)
    assert "test_a.py::test_1 from test_a.py::test_2" in error
    assert "--splitting-algorithm setup_aware" in error


@pytest.mark.parametrize("source", [(), ("--test-list", "list.txt")], ids=["live", "list"])
def test_so_is_one_that_parts_marked_tests_even_for_a_third_shard(project, source):
    project.write("test_a.py", MARKED.format("shardctl_together"))
    project.write("list.txt", "test_a.py::test_1\ntest_a.py::test_2")
    project.write(".test_durations", {"test_a.py::test_1": 2, "test_a.py::test_2": 1})
    assert "setup_aware" in project.refused("select", "--splits", 3, "--group", 3, *source)


def test_a_split_that_happens_to_keep_them_together_stands(project):
    project.write("test_a.py", MARKED.format("shardctl_together"))
    project.write("test_b.py", MARKED.format("shardctl_together"))
    shard = project("select", "--splits", 2, "--group", 2, "--splitting-algorithm", "duration_based_chunks")
    assert shard.lines == ["test_b.py::test_1", "test_b.py::test_2"]


def test_pytest_split_may_part_an_xdist_group(project):
    project.write("test_a.py", MARKED.format("xdist_group('db')"))
    assert project("select", "--splits", 2, "--group", 1).lines == ["test_a.py::test_1"]
