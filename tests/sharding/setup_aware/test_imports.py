import json

import pytest
from made_up_costs import costs_of, shards_of

from shardctl.suite.setups import LearnedImport

AWARE = ("--splitting-algorithm", "setup_aware")


def test_files_that_need_a_slow_package_share_a_shard():
    durations = {f"{file}.py::t{n}": 1 for file in "abcd" for n in range(2)} | {"e.py::t": 10}
    imports = {"torch": LearnedImport(10, ["a.py", "c.py"])}
    costs = costs_of(durations, imports=imports)
    shards = shards_of(2, costs)
    assert sorted(costs.import_time(shard) for shard in shards) == [0, 10]
    assert [costs.import_time(shard) + costs.time(shard) for shard in shards] == [14, 14]


@pytest.fixture
def slow_imports(project):
    """test_a and test_c need a slow package, and test_b is slow by itself."""
    tests = "\ndef test_1(): pass\ndef test_2(): pass\n"
    project.write("pytest.ini", "[pytest]\npythonpath = .")
    project.write("heavy.py", "import time\ntime.sleep(0.6)\nopen('imports.log', 'a').write('heavy ')")
    project.write("wrapper.py", "import heavy")
    project.write("test_a.py", "import wrapper" + tests)
    project.write("test_b.py", "import time\ntime.sleep(0.6)\nopen('imports.log', 'a').write('b ')" + tests)
    project.write("test_c.py", "from heavy import time" + tests)
    project.pytest("--shardctl-record=first")
    project("durations", "update", "first")
    return project


def test_a_package_is_billed_to_every_file_that_needs_it_and_not_to_the_first(slow_imports):
    (file,) = slow_imports.root.glob(".test_durations?*")
    imports = json.loads(file.read_text())["imports"]
    slow = {name: one["files"] for name, one in imports.items() if one["seconds"] > 0.4}
    assert slow == {"heavy": ["test_a.py", "test_c.py"], "test_b.py": ["test_b.py"]}


def test_each_slow_import_is_paid_by_one_shard_and_is_in_its_times(slow_imports):
    project = slow_imports
    assert "setup_aware would take" in project("plan", "--splits", 2).out
    commands = project("command", "--splits", 2, *AWARE, "--record", "second").lines
    (project / "imports.log").unlink()
    for line in commands:
        project.execute(line)
    assert sorted(project.read("imports.log").split()) == ["b", "heavy"]
    planned = project("plan", "--splits", 2, *AWARE, "--format", "json").json["shards"]
    reported = project("report", "second", "--format", "json").json["shards"]
    assert all(shard["estimate"] > 0.4 for shard in planned)
    assert all(shard["actual"] > 0.4 for shard in reported)


def test_recording_leaves_a_warning_blamed_on_the_importing_file(project):
    project.write("pytest.ini", "[pytest]\npythonpath = .\nfilterwarnings = error:::test_a")
    project.write("old.py", "import warnings\nwarnings.warn('outdated', stacklevel=2)")
    project.write("test_a.py", "import old\ndef test_a(): pass")
    assert "UserWarning: outdated" in project.pytest("--shardctl-record=r", code=2).out


def test_a_test_file_sees_no_thread_of_the_meter(project):
    project.write("test_a.py", "import threading\nassert threading.active_count() == 1\ndef test_a(): pass")
    assert "1 passed" in project.pytest("--shardctl-record=r", "-p", "no:rerunfailures").out


@pytest.mark.parametrize(
    ("algorithm", "registering"),
    [("least_duration", "reg.enter('bad')"), ("setup_aware", "reg.ENTRIES.append('bad')")],
)
def test_a_shard_imports_another_ones_file_that_acts_on_its_tests(project, algorithm, registering):
    project.write("pytest.ini", "[pytest]\npythonpath = .")
    project.write("reg.py", "ENTRIES = []\nenter = ENTRIES.append")
    project.write("test_a.py", f"import reg\n{registering}\ndef test_a(): pass")
    project.write("test_b.py", "import reg\ndef test_b(): assert 'bad' not in reg.ENTRIES")
    done = project("run", "--splits", 2, "--splitting-algorithm", algorithm, code=1)
    assert "failed: test_b.py::test_b" in done.out
