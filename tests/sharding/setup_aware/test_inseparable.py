from made_up_costs import costs_of, shards_of
from support import WAIVES

from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.suite import tests as suite

AWARE = ("--splitting-algorithm", "setup_aware")


def test_declared_groups_stay_whole_and_in_order():
    class_a = {f"a.py::TestA::t{n}": 1 + n for n in range(4)}
    class_b = {f"a.py::TestB::t{n}": 1 + n for n in range(4)}
    file_b = {f"b.py::t{n}": 1 for n in range(4)}
    costs = costs_of(class_a | class_b | file_b)
    shards = shards_of(6, costs, together=["*::Test*", "b.py"])
    ids = [[costs.tests[index].id for index in shard] for shard in shards if shard]
    assert sorted(ids) == [list(class_a), list(class_b), list(file_b)]


def test_a_test_with_two_bonds_joins_their_groups():
    bonds = {"db": ("db",), "free": (), "gpu": ("gpu",), "both": ("db", "gpu"), "other": ("other",)}
    tests = [suite.Test(name, name, together=own) for name, own in bonds.items()]
    groups = [[tests[index].id for index in group] for group in inseparable(tests, patterns=[])]
    assert groups == [["db", "gpu", "both"], ["other"]]


def test_markers_bind_tests_and_skipped_ones_are_free(project):
    source = """
        import pytest
        @pytest.mark.xdist_group("db")
        def test_a(): pass
        @pytest.mark.xdist_group(name="db")
        def test_b(): pass
        @pytest.mark.shardctl_together
        class TestC:
            def test_1(self): pass
            def test_2(self): pass
        def test_waived(): pass
    """
    project.write("test_t.py", source)
    project.write(".test_durations", dict.fromkeys(project.collected(), 1) | {"test_t.py::test_waived": 500})
    project.write(WAIVES, "test_t.py::test_waived SKIP (1)\n")
    shards = project("plan", "--splits", 5, *AWARE, "--format", "json").json["shards"]
    empty_or_only_waived, bound_pairs = [0, 0, 0], [2, 2]
    assert sorted(shard["estimate"] for shard in shards) == empty_or_only_waived + bound_pairs
