"""The pool starts, keeps and stops resources. Their steps are read from a log."""

import json
import signal
import subprocess
import sys

import pytest
from support import wait_for

START_SECONDS = 0.1
CONFTEST = f"""
    import time, types, pytest
    def log(*words):
        with open("log", "a") as file:
            print(*words, sep="-", file=file)
    def start(key, cleanup):
        log("start", *key)
        cleanup.callback(log, "stop", *key)
        time.sleep({START_SECONDS})
        if key[0] == "broken":
            raise OSError("half-way")
        return types.SimpleNamespace(alive=True)
    @pytest.fixture
    def server(shardctl_pool):
        return shardctl_pool.get(start, healthy=lambda server: server.alive)
"""


def marked_class(key, name, body="pass"):
    """The source of a class `TestNAME`, whose one test needs the resource `(key, 1)`."""
    return (
        f"@pytest.mark.shardctl_resource('{key}', 1)\nclass Test{name}:\n    def test(self, server): {body}\n"
    )


def started_and_stopped(key):
    """What the log holds for one life of the resource `(key, 1)`."""
    return [f"start-{key}-1", f"stop-{key}-1"]


@pytest.fixture
def pooled(project):
    """A project with a `server` fixture from the pool."""
    project.write("conftest.py", CONFTEST)
    return project


def test_one_resource_at_a_time_kept_warm_and_restarted_when_dead(pooled, learn_setups):
    classes = [
        marked_class("a", "A1"),
        marked_class("b", "B1", "server.alive = False"),
        marked_class("a", "A2"),
        marked_class("b", "B2"),
        marked_class("broken", "X"),
    ]
    pooled.write("test_p.py", "import pytest\n" + "".join(classes))
    assert "4 passed, 1 error" in pooled.pytest("--shardctl-record=r", code=1).out
    assert pooled.read("log").split() == [
        *started_and_stopped("a"),
        *started_and_stopped("b"),
        *started_and_stopped("b"),  # B1 has left it dead
        *started_and_stopped("broken"),
    ]

    setup_of_a = {row["params"]: row for row in learn_setups()}["('a', 1)"]
    assert setup_of_a["tests"] == ["test_p.py::TestA1::test", "test_p.py::TestA2::test"]
    seconds_of_first_test = json.loads(pooled.read(".test_durations"))["test_p.py::TestA1::test"]
    assert setup_of_a["seconds"] >= START_SECONDS > seconds_of_first_test

    options = ("--splits", 1, "--group", 1)
    assert pooled("select", *options).lines == pooled.collected(*options)


def test_a_class_fixture_passes_its_resource_on_to_all_of_its_tests(pooled, learn_setups):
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
    setups = {row["params"]: row for row in learn_setups()}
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
    a_with_client = ["start-a-1", "close", "stop-a-1"]
    assert pooled.read("log").split() == [
        *a_with_client,  # test_dies
        *a_with_client,  # test_after_death
        *started_and_stopped("other"),  # test_switches
        *a_with_client,  # test_after_switch
        *["start-b-1", "close", "stop-b-1"],
    ]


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


@pytest.mark.parametrize(
    ("mark", "settings"),
    [
        pytest.param("shardctl_together", "", id="by its own marker"),
        pytest.param("xdist_group('g')", "", id="by xdist's marker"),
        pytest.param("filterwarnings('default')", "together: ['*::TestFlow']", id="by the settings"),
    ],
)
def test_an_inseparable_class_runs_in_one_piece(pooled, mark, settings):
    source = f"""
        import pytest
        @pytest.mark.{mark}
        class TestFlow:
            @pytest.mark.shardctl_resource("a", 1)
            def test_1(self, server): pass
            def test_2(self): pass
    """
    pooled.write("test_a.py", source)
    pooled.tests("test_b.py", "test_b")
    pooled.write("shardctl.yaml", settings)
    order = ["test_b.py::test_b", "test_a.py::TestFlow::test_1", "test_a.py::TestFlow::test_2"]
    assert pooled.collected() == order
    predicted = pooled("select", "--splits", 1, "--group", 1, "--splitting-algorithm", "setup_aware").lines
    assert predicted == order


def test_the_planner_groups_by_marker_before_anything_was_recorded(pooled):
    classes = [
        marked_class("a", "a0"),
        marked_class("a", "a1"),
        marked_class("b", "b0"),
        marked_class("b", "b1"),
    ]
    pooled.write("test_p.py", "import pytest\n" + "".join(classes))
    first = pooled("select", "--splits", 2, "--group", 1, "--splitting-algorithm", "setup_aware").lines
    assert first == ["test_p.py::Testa0::test", "test_p.py::Testa1::test"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_resource(pooled, number):
    hanging = marked_class("a", "A", "open('up', 'w').close(); time.sleep(60)")
    pooled.write("test_p.py", "import pytest, time\n" + hanging)
    # A process that was started in the background ignores SIGINT.
    start = "import signal, pytest; signal.signal(signal.SIGINT, signal.default_int_handler); pytest.main()"
    with subprocess.Popen(
        [sys.executable, "-c", start], cwd=pooled.root, stdout=subprocess.DEVNULL
    ) as process:
        wait_for((pooled / "up").exists)
        process.send_signal(number)
    assert pooled.read("log").split() == started_and_stopped("a")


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
    after_first_resource = pooled.read("log").splitlines()[2:]
    assert after_first_resource == ["start-e-('n', 2)", "stop-e-('n', 2)", "daemon-down"]
