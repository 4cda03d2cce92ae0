import random
from itertools import groupby

import pytest
from made_up_costs import costs_of, shards_of

from shardctl.sharding.setup_aware.gathering import gathered
from shardctl.sharding.setup_aware.packing import pack
from shardctl.sharding.setup_aware.units import Units
from shardctl.suite.ids import function_of, path_of


def ids_by_shard(splits, durations):
    ids = list(durations)
    return [[ids[index] for index in shard] for shard in shards_of(splits, costs_of(durations))]


def test_files_stay_whole_where_that_costs_nothing():
    durations = {f"{file}.py::t{n}": n + 1 for file in "abcd" for n in range(5)}
    assert [len(set(map(path_of, shard))) for shard in ids_by_shard(2, durations)] == [2, 2]


def test_a_file_that_must_be_divided_keeps_its_functions_whole():
    cases = {"small": 4, "large": 6, "tiny": 2}
    durations = {f"a.py::{function}[{n}]": 1 for function, count in cases.items() for n in range(count)}
    functions = sorted(sorted(set(map(function_of, shard))) for shard in ids_by_shard(2, durations))
    assert functions == [["a.py::large"], ["a.py::small", "a.py::tiny"]]


def test_a_function_that_must_be_divided_is_cut_at_few_places():
    chance = random.Random(0)
    durations = {f"a.py::t[{n}]": chance.uniform(1, 2) for n in range(1000)}
    shard_of = {test: number for number, shard in enumerate(ids_by_shard(4, durations)) for test in shard}
    assert len(list(groupby(durations, key=shard_of.get))) == 4


def test_a_file_is_divided_where_keeping_it_would_cost_time():
    durations = {"a.py::t[1]": 10, "a.py::t[2]": 10, "b.py::t": 1, "c.py::t": 1}
    assert [sum(map(durations.get, shard)) for shard in ids_by_shard(2, durations)] == [11, 11]


def cached(cases):
    """For each name, a test that builds something in 1 s, and so many cases that read it in 0.1 s."""
    durations = {}
    for name, count in cases.items():
        durations[f"a.py::build_{name}"] = 1
        durations |= {f"a.py::read_{name}[{n}]": 0.1 for n in range(count)}
    return durations


def builds_needed(shards):
    return sum(len({function_of(test)[-1] for test in shard}) for shard in shards)


def test_quick_cases_stay_with_the_slow_test_before_them_at_a_small_cost():
    assert builds_needed(ids_by_shard(2, cached({"w": 42, "x": 42, "y": 42, "z": 36}))) == 4


def test_but_not_at_a_large_one():
    assert builds_needed(ids_by_shard(2, cached({"x": 40, "y": 40, "z": 40}))) == 4


@pytest.mark.parametrize("seed", range(100))
def test_it_loses_no_unit_and_at_most_a_hundredth_of_the_time(seed):
    chance = random.Random(seed)
    count = chance.randint(1, 200)
    units = Units(
        work=[1 + int(chance.lognormvariate(8, 2)) for _ in range(count)],
        needs=[tuple(sorted(chance.sample(range(4), chance.randint(0, 2)))) for _ in range(count)],
        prices=[chance.randrange(100_000) for _ in range(4)],
    )
    ids = [f"{unit // 30}.py::t{unit // 4}[{unit}]" for unit in range(count)]
    packed = pack(chance.randint(1, 9), units)
    shares = gathered(packed, units, ids)
    assert sorted(unit for share in shares for unit in share) == list(range(count))
    assert units.slowest(shares) <= 1.01 * units.slowest(packed)
