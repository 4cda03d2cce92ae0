"""A run counts once, whichever of its files are given, and in whichever order."""

import itertools
import json
import shutil

import pytest
from support import Scratch

TEST = "test_a.py::test_a"
#: Each run's time is a drastic fall from this.
OLD = {TEST: 100}
FILES = ("record", "stamped.xml", "merged.xml", "stored.json")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Two runs in folders of their own, each with all the `FILES`."""
    project = Scratch(tmp_path_factory.mktemp("runs"))
    project.tests("test_a.py", "test_a", body="time.sleep(0.05)")
    for run in "12":
        (project / run).mkdir()
        stored = ("--store-durations", f"--durations-path={run}/stored.json")
        project.pytest(f"--shardctl-record={run}/record", f"--junitxml={run}/stamped.xml", *stored)
        project.write(f"{run}/merged.xml", project.read(f"{run}/stamped.xml").partition("<!--")[0])
    return project.root


@pytest.fixture
def is_changed_by(project, recorded):
    shutil.copytree(recorded, project.root, dirs_exist_ok=True)
    project.write(".test_durations", OLD)

    def updated(*files):
        project("durations", "update", *files)
        return json.loads(project.read(".test_durations")) != OLD

    return updated


@pytest.mark.parametrize("first, second", list(itertools.product(FILES[:3], repeat=2)))
def test_only_another_run_confirms_an_outlier(is_changed_by, first, second):
    assert not is_changed_by(f"1/{first}", f"1/{second}")
    assert not is_changed_by(f"1/{second}")
    assert not is_changed_by(f"1/{first}")
    assert is_changed_by(f"2/{second}")


def test_two_runs_together_confirm_it(is_changed_by):
    assert is_changed_by("1/record", "2/merged.xml")


@pytest.mark.parametrize("file", FILES[:3])
def test_a_file_of_store_durations_is_no_second_run(project, is_changed_by, file, monkeypatch):
    monkeypatch.setattr("shardctl.durations.samples.is_drastic", lambda old, new: False)  # or it is a skip
    assert not is_changed_by("1/stored.json")
    assert not is_changed_by(f"1/{file}")
    assert not is_changed_by(f"1/{file}", "1/stored.json")
    assert is_changed_by(f"2/{file}")


def test_a_time_that_format_1_held_is_still_confirmed(project, is_changed_by):
    held = {"shardctl_setups": 1, "setups": [], "held": {TEST: 5}, "replaced": {}}
    project.write(".test_durations.setups.json", held)
    assert is_changed_by("1/record")
