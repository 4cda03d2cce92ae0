import pytest
from support import need_plugin, ran, verified, without_plugins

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


@pytest.mark.parametrize(
    "workers",
    [
        "--tx 2*popen --dist load",
        "--tx=popen --tx=popen -d",
        "--tx popen --tx popen -d --dist loadfile",
        "--tx 2*popen",
        "--tx popen --dist load",
        "--tx 2*popen --dist load -n0",
        "--tx 2*popen --dist load -n1",
        "-n2 --dist no",
        "-n2 --maxprocesses 1",
    ],
)
def test_the_refusal_agrees_with_what_xdist_does(project, workers):
    project.write("shardctl.yaml", "together: [test_a.py]")
    project.tests("test_a.py", "test_1", "test_2", body="open(f'{os.getpid()}.pid', 'w').close()")
    project.pytest(*workers.split())
    are_parted = len(list(project.root.glob("*.pid"))) > 1
    done = project("command", "--splits", 1, "--", *workers.split(), code=2 if are_parted else 0)
    assert ("xdist's workers would separate" in done.err) == are_parted


def test_setup_aware_pins_them_to_one_of_the_workers_of_tx(project):
    project.write("shardctl.yaml", "together: [test_a.py]")
    project.tests(
        "test_a.py", "test_1", "test_2", body="open(os.environ['PYTEST_XDIST_WORKER'], 'w').close()"
    )
    project("run", "--splits", 1, *AWARE, "--", "--tx", "2*popen", "-d")
    assert len(list(project.root.glob("gw*"))) == 1


def test_a_run_that_repeats_every_test_is_refused(project):
    project.tests("test_a.py", "test_a")
    assert "--dist each" in project.refused("run", "--splits", 1, "--", "-n2", "--dist", "each")
    assert "--dist each" in project.refused("run", "--splits", 1, "--", "--tx=2*popen", "--dist", "each")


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


NEEDED = """
    import pytest
    def test_plain(): pass
    @pytest.mark.parametrize("n", range(2))
    def test_cases(n): pass
    class TestSteps:
        def test_first(self): pass
        @pytest.mark.depends(name=["alias", "unused"])
        def test_second(self): pass
    @pytest.mark.depends(name="unused")
    def test_free(): pass
"""


@pytest.fixture
def depends(project, monkeypatch):
    need_plugin("pytest_depends")
    monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins("depends"))
    project.write("test_a.py", NEEDED)
    return project


def add_dependent(project, file, on):
    """A test that fails if it runs, and skips itself if it is parted from what it depends on."""
    with open(project / file, "a") as opened:
        opened.write(f"import pytest\n@pytest.mark.depends(on={on!r})\ndef test_broken(): assert False\n")


@pytest.mark.parametrize(
    ("file", "on", "needed"),
    [
        ("test_a.py", "test_plain", ["test_plain"]),
        ("test_a.py", ["test_cases"], ["test_cases[0]", "test_cases[1]"]),
        ("test_a.py", ["test_cases[1]", "test_plain"], ["test_plain", "test_cases[1]"]),
        ("test_a.py", ["TestSteps"], ["test_first", "test_second"]),
        ("test_a.py", ["TestSteps::test_first"], ["test_first"]),
        ("test_b.py", ["alias"], ["test_second"]),
        ("test_b.py", ["test_a.py::test_plain"], ["test_plain"]),
    ],
)
def test_pytest_depends_binds_a_test_to_just_those_that_it_names(depends, file, on, needed):
    add_dependent(depends, file, on)
    assert "setup_aware" in depends.refused("command", "--splits", 7)
    depends("plan", "--splits", 7, *AWARE, "-o", "plan.json")
    shards = [("--plan", "plan.json", "--group", group) for group in range(1, 8)]
    [shard] = [shard for shard in shards if f"{file}::test_broken" in depends("select", *shard).lines]
    output = depends.execute(depends("command", *shard).out, "-v", code=1).out
    outcomes = {test.rpartition("::")[2]: outcome for test, outcome in ran(output).items()}
    assert outcomes == dict.fromkeys(needed, "PASSED") | {"test_broken": "FAILED"}


@pytest.mark.parametrize("source", [(), ("--test-list", "list.txt")], ids=["live", "list"])
def test_a_class_that_depends_on_a_file_cannot_hide_its_failure(depends, source):
    later = """
        import pytest
        @pytest.mark.depends(on=["test_a.py"])
        class TestLater:
            def test_broken(self): assert False
    """
    depends.write("test_b.py", later)
    depends.write("list.txt", "\n".join(depends.collected()))
    assert "setup_aware" in depends.refused("command", "--splits", 2, *source)
    depends("run", "--splits", 2, *AWARE, *source, "--", "-n2", code=1)
    [failure] = verified(depends, ".shardctl/latest")["failed"]
    assert failure["test"] == "test_b.py::TestLater::test_broken"


def test_the_marker_binds_nothing_without_its_plugin(project):
    project.write("test_a.py", NEEDED)
    add_dependent(project, "test_a.py", "test_plain")
    assert len(project("command", "--splits", 7, "--format", "shell").lines) == 7


@pytest.mark.parametrize("isolated", ["test_needed", "test_broken", "test_free"])
@pytest.mark.parametrize(
    ("plugin", "plain", "dependent"),
    [
        ("depends", "depends()", "depends(on='test_needed')"),
        ("dependency", "dependency()", "dependency(depends=['test_needed'])"),
    ],
)
def test_isolation_cannot_make_a_dependent_test_skip(
    project, monkeypatch, plugin, plain, dependent, isolated
):
    need_plugin(f"pytest_{plugin}")
    monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins(plugin))
    source = f"""
        import pytest
        @pytest.mark.{plain}
        def test_needed(): pass
        @pytest.mark.{dependent}
        def test_broken(): assert False
        @pytest.mark.{plain}
        def test_free(): pass
    """
    project.write("test_a.py", source)
    project.write("list.txt", f"test_a.py\ntest_a.py::{isolated} ISOLATION")
    run = ["run", "--splits", 1, "--test-list", "list.txt"]
    if isolated != "test_free":
        assert f"ties test_a.py::{isolated} to other tests" in project.refused(*run)
        run += ["--", "--shardctl-no-isolation"]
    project(*run, code=1)
    [failure] = verified(project, ".shardctl/latest")["failed"]
    assert failure["test"] == "test_a.py::test_broken"
