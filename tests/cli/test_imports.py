"""Commands start quickly because they load only the libraries that they use."""

import sys

import pytest

LARGE_LIBRARIES = {"git", "jinja2", "jsonschema", "msgspec", "psutil", "pytest", "yaml"}
SELECT_FROM_A_LIST = ("select", "--splits", 2, "--group", 1, "--test-list", "all.txt")


def modules_loaded_by(project, *args):
    timings = project.run(sys.executable, "-X", "importtime", "-m", "shardctl", *args).err
    return {line.rpartition("|")[2].strip() for line in timings.splitlines()}


@pytest.fixture
def collected(project):
    project.tests("test_a.py", "test_a", "test_b")
    project("collect", "-o", "all.txt")
    return project


@pytest.mark.parametrize("args", [SELECT_FROM_A_LIST, ("waive", 1, "test_a.py"), ("waivers", "check")])
def test_everyday_commands_load_no_large_library(collected, args):
    modules = modules_loaded_by(collected, *args)
    assert "shardctl.config.project" in modules
    assert modules.isdisjoint(LARGE_LIBRARIES)


def test_select_from_a_collected_list_loads_no_other_way_to_a_shard(collected):
    other_ways = {
        "shardctl.stages",
        "shardctl.commands",
        "shardctl.checkout",
        "shardctl.sharding.setup_aware",
    }
    modules = modules_loaded_by(collected, *SELECT_FROM_A_LIST)
    assert "shardctl.sharding.splitter" in modules
    assert modules.isdisjoint(other_ways)
