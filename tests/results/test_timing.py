"""Where a shard's wall time went, and what it cost."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_records import write_record

from shardctl.results.machine_time import show_hours
from shardctl.results.result import Outcome, Result
from shardctl.results.session import Environment, Exit, Header, Launch, Machine, Origin, Session
from shardctl.results.timing import lives_of, time_of

STAGES = """
    stages:
      - {name: Big, gpus: 8, nodes: 2, args: [test_a.py]}
      - {name: Cpu, gpus: 0, args: [test_a.py]}
      - {name: Plain, args: [test_a.py]}
"""


def passed(name, start, **seconds):
    return Result(f"t.py::{name}", start, Outcome.PASSED, **seconds)


def report(project, results="r"):
    return project("report", results, "--format", "json").json


def only_shard(project, results="r"):
    (shard,) = report(project, results)["shards"]
    if shard["time"]:
        assert sum(shard["time"].values()) == pytest.approx(shard["wall"])
    return shard


def test_workers_count_by_their_mean(project):
    busy = [passed("a", 3, setup=4, call=6, shared=4), passed("b", 13, call=1, teardown=5, shared=5)]
    lanes = [busy, [passed("c", 3, setup=1, call=1)]]
    write_record(project / "r", Header("shard-1-a", 1000, process_age=1), lanes, seconds=20)
    shard = only_shard(project)
    assert (shard["wall"], shard["time"]) == (21, {"startup": 4, "setup": 5, "tests": 4, "idle": 8})


def test_attempts_add_up_without_the_wait_between_them(project):
    for started in (1000, 5000):
        write_record(project / "r", Header(f"shard-1-{started}", started), [[passed("a", 1, call=8)]], 10)
    shard = only_shard(project)
    assert (shard["wall"], shard["time"]) == (20, {"startup": 2, "setup": 0, "tests": 16, "idle": 2})


def test_ranks_count_once_and_each_of_their_machines_does(project):
    for rank, started in (("0", 1000), ("1", 1600)):
        header = Header(f"shard-1-{rank}", started, machine=Machine(f"n{rank}"), launch=Launch(rank=rank))
        write_record(project / "r", header, [[passed("a", 0, call=3000)]], seconds=3000)
    shard = only_shard(project)
    assert (shard["wall"], shard["time"]["idle"], shard["machine_hours"]) == (3600, 600, 2)
    assert "ran exactly once" in project("verify", "r").out


SECONDS = st.floats(0, 100)
RESULTS = st.builds(
    Result, st.just("a"), SECONDS, st.sampled_from(Outcome), SECONDS, SECONDS, SECONDS, SECONDS
)
SESSIONS = st.builds(
    Session,
    st.just("file"),
    st.just(Origin.RECORD),
    st.builds(Header, st.just("name"), SECONDS, process_age=SECONDS),
    lanes=st.lists(st.lists(RESULTS, max_size=3), max_size=3),
    exit=st.none() | st.builds(Exit, st.just(0), SECONDS),
)


@given(st.lists(SESSIONS, min_size=1, max_size=4))
def test_the_parts_add_up_whatever_the_clocks_say(sessions):
    time = time_of(lives_of(sorted(sessions, key=lambda session: session.header.started)))
    assert min(time.spent) >= -1e-9
    assert sum(time.spent) == pytest.approx(time.wall, abs=1e-9)


@pytest.mark.parametrize("workers", [0, 2])
def test_each_sleep_of_a_real_run_lands_in_its_part(project, workers):
    project.write("early.py", "import time; time.sleep(0.5)")  # it loads before any plugin's hook runs
    source = """
        import time, pytest
        time.sleep(0.3)
        @pytest.fixture(scope="module")
        def model(): time.sleep(0.4); yield; time.sleep(0.2)
        @pytest.mark.flaky(reruns=1)
        def test_a(model, tries=[]): time.sleep(0.35); tries.append(1); assert len(tries) > 1
    """
    project.write("test_a.py", source)
    project.pytest("-p", "early", "-n", workers, "--shardctl-record=r", "--junitxml=j.xml")
    spent = only_shard(project)["time"]
    assert spent["startup"] >= 0.8
    assert spent["setup"] >= 0.6
    assert spent["tests"] >= 0.7
    from_junit = only_shard(project, "j.xml")
    assert (from_junit["wall"], from_junit["time"]) == (pytest.approx(sum(spent.values())), None)


def test_plain_junit_tells_only_its_wall_time(project):
    project.tests("t.py", "test_a")
    project.write(
        "j.xml", '<testsuite time="9"><testcase classname="t" name="test_a" time="20"/></testsuite>'
    )
    shard = only_shard(project, "j.xml")
    assert (shard["wall"], shard["cut_off"], shard["time"]) == (9, False, None)


def test_a_killed_shard_took_at_least_its_record_and_in_a_run_as_long_as_its_job(project):
    project.tests("test_a.py", "test_a", body="time.sleep(1); os.kill(os.getpid(), 9)")
    project("run", "--splits", 1, code=1)
    in_run = only_shard(project, ".shardctl/latest")
    assert not in_run["cut_off"] and in_run["time"]["tests"] >= 1
    records = ".shardctl/latest/results"
    assert only_shard(project, records)["cut_off"]
    assert "cost: at least 0.0" in project("report", records).out


def test_hours_go_by_the_stage(project):
    project.write("shardctl.yaml", STAGES)
    for stage in ("Big", "Cpu", "Plain"):
        header = Header(f"{stage}-1-a", 1000, environment=Environment(stage))
        write_record(project / "r", header, [[passed("a", 0, call=1800)]], seconds=1800)
    found = report(project)
    hours = [(shard["machine_hours"], shard["gpu_hours"]) for shard in found["shards"]]
    assert hours == [(1, 4), (0.5, 0), (0.5, None)]
    assert (found["machine_hours"], found["gpu_hours"]) == (2, None)
    assert "cost: 2.0 machine-hours, at least 4.0 GPU-hours" in project("report", "r").lines


@pytest.mark.parametrize(("options", "gpus"), [("--gpus 3", 3), ("--devices 0,1", 1)])
def test_hours_go_by_the_job_of_a_run(project, options, gpus):
    project.tests("test_a.py", "test_a")
    ran = project("run", "--splits", 1, *options.split(), "--format", "json").json
    assert ran["gpu_hours"] == pytest.approx(gpus * ran["shards"][0]["wall"] / 3600)
    assert report(project, ".shardctl/latest")["gpu_hours"] == ran["gpu_hours"]


def test_plan_and_stages_list_price_their_estimates(project):
    project.write("shardctl.yaml", STAGES)
    project.tests("test_a.py", "test_a")
    assert "machine-hours unknown\n" in project("plan", "--stage", "Big").out
    project.write(".test_durations", {"test_a.py::test_a": 1800})
    assert "cost:          1.0 machine-hours, 4.0 GPU-hours" in project("plan", "--stage", "Big").lines
    plan = project("plan", "--splits", 1, "--format", "json").json
    assert (plan["machine_hours"], plan["gpu_hours"]) == (0.5, None)
    listed = project("stages", "list")
    assert [line.split()[-2:] for line in listed.lines[1:]] == [
        ["1.0", "4.0"],
        ["0.5", "0"],
        ["0.5", "unknown"],
    ]
    assert "2.0 machine-hours, at least 4.0 GPU-hours" in listed.err
    assert [one["gpu_hours"] for one in project("stages", "list", "--format", "json").json] == [4, 0, None]


def test_any_amount_of_hours_is_readable():
    amounts = [0, 0.0000421, 0.256, 12.34, 1234.5, None]
    assert list(map(show_hours, amounts)) == ["0", "0.000042", "0.26", "12.3", "1,234", "unknown"]
