import pytest
from support import need_plugin, verified

AWARE = ("--splitting-algorithm", "setup_aware")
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


@pytest.mark.parametrize(
    ("algorithm", "mode", "is_refused"),
    [
        ("setup_aware", "load", False),
        ("setup_aware", "worksteal", True),
        ("setup_aware", "loadgroup", True),
        ("least_duration", "load", True),
        ("least_duration", "loadfile", False),
        ("least_duration", "loadscope", False),
    ],
)
def test_workers_that_would_part_them_are_refused(project, algorithm, mode, is_refused):
    project.write("test_a.py", MARKED.format("shardctl_together"))
    options = ("--splits", 1, "--splitting-algorithm", algorithm, "--", "-nauto", f"--dist={mode}")
    done = project("command", *options, code=2 if is_refused else 0)
    assert ("xdist's workers would separate" in done.err) == is_refused


def test_a_run_that_repeats_every_test_is_refused(project):
    project.tests("test_a.py", "test_a")
    assert "--dist each" in project.refused("run", "--splits", 1, "--", "-n2", "--dist", "each")


def test_a_test_stays_with_those_that_it_depends_on(project):
    need_plugin("pytest_dependency")
    first = """
        import pytest
        @pytest.mark.dependency()
        def test_1(): pass
        @pytest.mark.dependency(name="second")
        def test_2(): pass
        @pytest.mark.dependency(depends=["test_1"])
        def test_3(): assert False
        class TestSteps:
            @pytest.mark.dependency()
            def test_4(self): pass
            @pytest.mark.dependency(depends=["test_4"], scope="class")
            def test_5(self): assert False
    """
    second = """
        import pytest
        @pytest.mark.dependency(depends=["second"], scope="session")
        def test_6(): assert False
    """
    project.write("test_a.py", first)
    project.write("test_b.py", second)
    assert "setup_aware" in project.refused("command", "--splits", 3)
    project("run", "--splits", 3, *AWARE, code=1)
    failed = verified(project, ".shardctl/latest")["failed"]
    assert len({failure["shard"] for failure in failed}) == 3
