import json
import signal
import subprocess
import sys

import pytest
from support import wait_for

CONFTEST = """
    import time, types, pytest
    def log(*words):
        with open("log", "a") as file:
            print(*words, sep="-", file=file)
    def start(key, cleanup):
        log("start", *key)
        cleanup.callback(log, "stop", *key)
        time.sleep(0.1)
        if key[0] == "broken":
            raise OSError("half-way")
        return types.SimpleNamespace(alive=True)
    @pytest.fixture
    def server(shardctl_pool):
        return shardctl_pool.get(start, healthy=lambda server: server.alive)
"""


def marked(key, name, body="pass"):
    return (
        f"@pytest.mark.shardctl_resource('{key}', 1)\nclass Test{name}:\n    def test(self, server): {body}\n"
    )


@pytest.fixture
def pooled(project):
    project.write("conftest.py", CONFTEST)
    return project


def test_one_resource_at_a_time_kept_warm_and_restarted_when_dead(pooled):
    classes = [
        marked("a", "A1"),
        marked("b", "B1", "server.alive = False"),
        marked("a", "A2"),
        marked("b", "B2"),
        marked("broken", "X"),
    ]
    pooled.write("test_p.py", "import pytest\n" + "".join(classes))
    assert "4 passed, 1 error" in pooled.pytest("--shardctl-record=r", code=1).out
    assert pooled.read("log").split() == [
        f"{verb}-{key}-1" for key in ("a", "b", "b", "broken") for verb in ("start", "stop")
    ]
    pooled("durations", "update", "r")
    setups = {row["params"]: row for row in json.loads(pooled.read(".test_durations.setups.json"))["setups"]}
    assert setups["('a', 1)"]["tests"] == ["test_p.py::TestA1::test", "test_p.py::TestA2::test"]
    assert (
        setups["('a', 1)"]["seconds"]
        >= 0.1
        > json.loads(pooled.read(".test_durations"))["test_p.py::TestA1::test"]
    )
    options = ("--splits", 1, "--group", 1)
    assert pooled("select", *options).lines == pooled.collected(*options)


def test_a_class_fixture_passes_its_resource_on_to_all_of_its_tests(pooled):
    source = """
        import pytest
        from conftest import start
        @pytest.fixture(scope="class")
        def client(shardctl_pool):
            return shardctl_pool.get(start, key=("a", 1))
        class TestA:
            def test_1(self, client): pass
            def test_2(self, client): pass
        def test_other(): pass
    """
    pooled.write("test_p.py", source)
    pooled.pytest("--shardctl-record=r")
    pooled("durations", "update", "r")
    setups = {row["params"]: row for row in json.loads(pooled.read(".test_durations.setups.json"))["setups"]}
    assert setups["('a', 1)"]["tests"] == ["test_p.py::TestA::test_1", "test_p.py::TestA::test_2"]


def test_a_shared_fixture_never_hands_out_a_wrong_stopped_or_dead_resource(pooled):
    source = """
        import pytest
        from conftest import log, start
        @pytest.fixture(scope="module")
        def client(shardctl_pool):
            server = shardctl_pool.get(start, healthy=lambda server: server.alive)
            yield server
            log("close")
        @pytest.mark.shardctl_resource("a", 1)
        class TestA:
            def test_dies(self, client): client.alive = False
            def test_after_death(self, client): assert client.alive
            def test_switches(self, shardctl_pool): shardctl_pool.get(start, key=("other", 1))
            def test_after_switch(self, client): pass
        @pytest.mark.shardctl_resource("b", 1)
        def test_b(client): pass
    """
    pooled.write("test_p.py", source)
    pooled.pytest("--shardctl-record=r")
    held = {key: [f"start-{key}-1", "close", f"stop-{key}-1"] for key in "ab"}
    expected = [*held["a"] * 2, "start-other-1", "stop-other-1", *held["a"], *held["b"]]
    assert pooled.read("log").split() == expected


def test_a_dead_resource_is_restarted_even_if_its_cleanup_fails(pooled):
    source = """
        import pytest
        def start(key, cleanup):
            cleanup.callback(lambda: 1 / alive.pop())
            alive.append(1)
        alive = []
        def test_1(shardctl_pool):
            shardctl_pool.get(start, key="k")
            alive[0] = 0
        def test_2(shardctl_pool):
            shardctl_pool.get(start, healthy=lambda _: alive[0], key="k")
            assert alive == [1]
    """
    pooled.write("test_p.py", source)
    assert "2 passed in" in pooled.pytest().out


@pytest.mark.parametrize("mark", ["pytest.mark.shardctl_together", "pytest.mark.xdist_group('g')", None])
def test_an_inseparable_class_runs_in_one_piece(pooled, mark):
    source = f"""
        import pytest
        @{mark or "pytest.mark.filterwarnings('default')"}
        class TestFlow:
            @pytest.mark.shardctl_resource("a", 1)
            def test_1(self, server): pass
            def test_2(self): pass
    """
    pooled.write("test_a.py", source)
    pooled.tests("test_b.py", "test_b")
    pooled.write("shardctl.yaml", "" if mark else "together: ['*::TestFlow']")
    order = ["test_b.py::test_b", "test_a.py::TestFlow::test_1", "test_a.py::TestFlow::test_2"]
    assert pooled.collected() == order
    assert (
        pooled("select", "--splits", 1, "--group", 1, "--splitting-algorithm", "setup_aware").lines == order
    )


def test_the_planner_groups_by_marker_before_anything_was_recorded(pooled):
    pooled.write(
        "test_p.py", "import pytest\n" + "".join(marked(key, f"{key}{n}") for key in "ab" for n in range(2))
    )
    first = pooled("select", "--splits", 2, "--group", 1, "--splitting-algorithm", "setup_aware").lines
    assert first == ["test_p.py::Testa0::test", "test_p.py::Testa1::test"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_resource(pooled, number):
    pooled.write(
        "test_p.py", "import pytest, time\n" + marked("a", "A", "open('up', 'w').close(); time.sleep(60)")
    )
    start = "import signal, pytest; signal.signal(2, signal.default_int_handler); pytest.main()"
    with subprocess.Popen(
        [sys.executable, "-c", start], cwd=pooled.root, stdout=subprocess.DEVNULL
    ) as process:
        wait_for((pooled / "up").exists)
        process.send_signal(number)
    assert pooled.read("log").split() == ["start-a-1", "stop-a-1"]


def test_keyword_keys_and_stopping_before_what_the_resource_uses(pooled):
    source = """
        import pytest
        from conftest import log, start
        @pytest.fixture(scope="session")
        def daemon():
            yield
            log("daemon-down")
        marked = [pytest.param(n, marks=pytest.mark.shardctl_resource("e", n=n)) for n in (1, 2)]
        @pytest.mark.parametrize("n", marked)
        def test_it(shardctl_pool, daemon, n):
            shardctl_pool.get(start)
    """
    pooled.write("test_p.py", source)
    pooled.pytest()
    assert pooled.read("log").splitlines()[2:] == ["start-e-('n', 2)", "stop-e-('n', 2)", "daemon-down"]
