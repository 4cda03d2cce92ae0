from collections import Counter

import pytest
from support import verified

from shardctl.sharding.setup_aware.lanes import pinned_lanes
from shardctl.sharding.setup_aware.units import Units
from shardctl.sharding.workers import count_workers

AWARE = ("--splitting-algorithm", "setup_aware")


@pytest.mark.parametrize(
    ("args", "workers"),
    [
        ("", 1),
        ("-n4", 4),
        ("-n 2 -vn3", 3),
        ("--numprocesses=8 --maxprocesses 2", 2),
        ("-n 4 --dist=load", 4),
        ("-n 4 --dist loadfile", 1),
        ("-n auto", 1),
        ("-n 0", 1),
    ],
)
def test_workers_are_counted_where_the_command_fixes_them(args, workers):
    assert count_workers(args.split()) == workers


def lanes_of(needs, prices, groups=(), keeps_order=False):
    ids = [f"a.py::t{n}" for n in range(len(needs))]
    return sorted(pinned_lanes(2, Units([10] * len(needs), needs, prices), ids, groups, keeps_order))


def test_only_tests_with_a_reason_are_pinned():
    needs = [(0,)] * 3 + [()] * 100
    assert lanes_of(needs, prices=[200]) == [[], [0, 1, 2]]
    assert lanes_of(needs, prices=[1]) == [[], []]
    assert lanes_of(needs, prices=[1], groups=[[7, 9]]) == [[], [7, 9]]


def test_nothing_is_pinned_for_a_set_up_that_every_worker_needs():
    assert lanes_of([(0,)] * 100, prices=[200]) == [[], []]


def test_an_imposed_order_has_all_tests_pinned_or_none():
    lanes = lanes_of([()] * 100 + [(0,)] * 3, prices=[200], keeps_order=True)
    assert sorted(lanes[0] + lanes[1]) == list(range(103))
    assert lanes == list(map(sorted, lanes))


CONFTEST = """
    import os, time, pytest
    @pytest.fixture(scope="session", params="wxyz")
    def model(request):
        with open("setups.log", "a") as log:
            print(request.param, file=log)
        time.sleep(0.3)
"""
TESTS = """
    import os, pytest
    @pytest.mark.parametrize("n", range(6))
    def test_model(model, n):
        if n == 2 and os.path.exists("crash"):
            os._exit(1)
    @pytest.mark.parametrize("n", range(20))
    def test_plain(n): pass
"""


@pytest.fixture
def models(project):
    project.write("conftest.py", CONFTEST)
    project.write("test_a.py", TESTS)
    project.pytest("--shardctl-record=first")
    project("durations", "update", "first")
    (project / "setups.log").unlink()
    return project


def run_shards(project, splits, *args, code=0):
    for line in project("command", "--splits", splits, *AWARE, "--record", "r", "--", *args).lines:
        project.execute(line, code=code, env={"PYTEST_XDIST_AUTO_NUM_WORKERS": "2"})


@pytest.mark.parametrize(("splits", "workers"), [(2, "-n2"), (1, "-nauto")])
def test_each_set_up_is_made_by_one_worker(models, splits, workers):
    run_shards(models, splits, workers)
    assert Counter(models.read("setups.log").split()) == dict.fromkeys("wxyz", 1)
    assert verified(models, "r", code=0)["tests"] == 44


def test_estimates_are_those_of_the_slowest_worker(models):
    def slowest(*options):
        return models("plan", "--splits", 2, "--format", "json", *options).json["slowest"]

    assert slowest(*AWARE, "--", "-n2") < 0.6 * slowest(*AWARE)
    assert slowest(*AWARE, "--", "-n2") < 0.6 * slowest("--", "-n2")


def test_the_lane_of_a_worker_that_dies_is_finished_by_others(models):
    models.write("crash", "")
    run_shards(models, 1, "-n2", code=1)
    verdict = verified(models, "r")
    assert len(verdict["failed"]) == 4
    assert not verdict["missing"]


def test_tests_that_must_stay_together_share_a_worker(project):
    steps = """
        import pytest
        done = []
        @pytest.mark.parametrize("n", range(20))
        def test_step(n):
            assert len(done) == n
            done.append(n)
    """
    project.write("test_steps.py", steps)
    project.tests("test_other.py", "test_other")
    project.write("shardctl.yaml", "together: [test_steps.py]")
    run_shards(project, 1, "-n3")
    assert verified(project, "r", code=0)["tests"] == 21


def test_a_scheduler_of_the_projects_own_is_left_alone(models):
    scheduler = """
    def pytest_xdist_make_scheduler(config, log):
        from xdist.scheduler import LoadScheduling
        class Own(LoadScheduling):
            def schedule(self):
                open("own.log", "w").close()
                super().schedule()
        return Own(config, log)
    """
    models.write("conftest.py", CONFTEST + scheduler)
    run_shards(models, 1, "-n2")
    assert (models / "own.log").exists()
