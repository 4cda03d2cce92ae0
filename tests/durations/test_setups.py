import pytest


@pytest.mark.parametrize("replaced", ["text", [["a", 1, 2]], {"a": [1]}])
def test_damage_to_the_replaced_times_is_reported(project, replaced):
    setups_file = {"shardctl_setups": 1, "setups": [], "held": {}, "replaced": replaced}
    project.write(".test_durations.setups.json", setups_file)
    project.write("shard.json", {"a": 1})
    assert ".test_durations.setups.json is damaged" in project.refused("durations", "update", "shard.json")
