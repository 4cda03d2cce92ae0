"""Reading a run's folder."""

import json
import shutil

import pytest
from support import REPOSITORY

JOB_FILE = "run/shards/shard-1/state.json"


def stored_run_with(project, file, changes):
    """Copy a finished run into the folder `run`, and change some keys in one of its files."""
    shutil.copytree(REPOSITORY / "tests/stored/1/run", project / "run")
    project.write(file, json.loads(project.read(file)) | changes)


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("run/run.json", {"on": "moon"}, "run/run.json is damaged"),
        ("run/run.json", {"shards": None}, "run/run.json is damaged"),
        (JOB_FILE, {"state": "asleep"}, "the state of shard-1 in run is damaged"),
        (JOB_FILE, {"group": "one"}, "the state of shard-1 in run is damaged"),
        (JOB_FILE, {"colour": "red"}, "the state of shard-1 in run is damaged"),
    ],
)
def test_a_damaged_file_is_named(project, file, changes, message):
    stored_run_with(project, file, changes)
    assert message in project.refused("status", "--run", "run")


def test_a_stored_time_out_may_be_empty(project):
    stored_run_with(project, JOB_FILE, {"timeout": ""})
    assert project("status", "--run", "run").out.count("passed") == 2
