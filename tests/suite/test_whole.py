"""Which keys of a durations file are certainly gone."""

import json


def test_durations_of_mapped_entries_are_kept(project):
    project.write("shardctl.yaml", "entries: [{prefix: unittest/, id: 'test_u.py::test_all[{entry}]'}]")
    project.tests("test_a.py", "test_a")
    durations = {"test_a.py::test_a": 1, 'unittest/api -k "slow"': 9}
    project.write(".test_durations", durations)
    project.write("shard.json", {})
    project("durations", "update", "shard.json", "--prune")
    assert json.loads(project.read(".test_durations")) == durations
    assert "dead" not in project("durations", "check").out


def test_durations_keys_of_a_rootdir_in_a_subfolder(project):
    project.write("tests/pytest.ini", "[pytest]")
    project.write("tests/conftest.py", "collect_ignore = ['test_gpu.py']")
    project.tests("tests/test_a.py", "test_a")
    project.tests("tests/test_gpu.py", "test_g")
    kept = {"test_a.py::test_a": 1, "test_gpu.py::test_g": 500}
    project.write(".test_durations", kept | {"test_a.py::test_gone": 5})
    project.write("shard.json", {})
    assert "pruned test_a.py::test_gone" in project("durations", "update", "shard.json", "--prune").err
    assert json.loads(project.read(".test_durations")) == kept
