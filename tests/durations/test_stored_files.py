"""`durations update` on the shards' files of --store-durations."""

import json

import pytest


@pytest.mark.parametrize("order", [("1", "2"), ("2", "1"), (".",)])
def test_the_files_of_store_durations(project, order):
    project.write("base.json", {"a": 1, "b": 1, "skipped": 100})
    project.write("shards/1/.test_durations", {"a": 5, "b": 1, "skipped": 0.0002})
    project.write("shards/2/.test_durations", [["a", 1], ["b", 7], ["skipped", 100]])
    project("durations", "update", *(f"shards/{name}" for name in order), "--durations-path", "base.json")
    assert project.read("base.json") == json.dumps({"a": 5, "b": 7, "skipped": 100})


def test_stored_files_can_be_folded_again_or_one_at_a_time(project):
    project.write(".test_durations", {"a": 1, "b": 1, "skips": 100})
    project.write("1.json", {"a": 5, "b": 1, "skips": 0.05})
    project.write("2.json", {"a": 1, "b": 7, "skips": 0.06})
    for files in (["1.json"], ["2.json"], ["1.json", "2.json"]):
        project("durations", "update", *files)
    assert json.loads(project.read(".test_durations")) == {"a": 5, "b": 7, "skips": 100}
