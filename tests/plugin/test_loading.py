"""The plugin loads with every pytest run, so each run must load only the parts that it needs."""

import json

from support import WAIVES

#: What it takes to find out that there is nothing to do.
ALWAYS_LOADED = {
    f"shardctl.plugin.{name}" for name in ("internals", "labels", "markers", "options", "recording")
}
NOTE_MODULES = """
    import json, pathlib, sys
    def pytest_unconfigure():
        pathlib.Path("modules.json").write_text(json.dumps(list(sys.modules)))
"""


def loaded(project, *prefixes):
    """The modules under these names that the last pytest run had loaded by its end."""
    return {name for name in json.loads(project.read("modules.json")) if name.startswith(prefixes)}


def test_the_plugin_is_idle_with_nothing_to_do(project):
    project.write("conftest.py", NOTE_MODULES)
    project.tests("test_a.py", "test_a")
    assert "shardctl:" not in project.pytest().out
    assert loaded(project, "shardctl.plugin.", "yaml", "click", "msgspec") == ALWAYS_LOADED


def test_waivers_alone_load_nothing_for_plans_or_records(project):
    project.write("conftest.py", NOTE_MODULES)
    project.tests("test_a.py", "test_a")
    project.write(WAIVES, "test_a.py SKIP (1)")
    assert "1 skipped" in project.pytest().out
    assert not loaded(
        project, "shardctl.sharding", "shardctl.results", "shardctl.plugin.recording.", "msgspec"
    )


def test_a_shard_that_writes_no_results_loads_nothing_for_them(project):
    project.write("conftest.py", NOTE_MODULES)
    project.tests("test_a.py", "test_a")
    assert "1 passed" in project.execute(project("command", "--splits", 1).out).out
    assert not loaded(project, "shardctl.results", "shardctl.plugin.recording.", "msgspec")


def test_a_planned_shard_without_waivers_loads_nothing_for_them(project):
    project.write("conftest.py", NOTE_MODULES)
    project.tests("test_a.py", "test_a")
    command = project("command", "--splits", 1, "--splitting-algorithm", "setup_aware").out
    assert "1 passed" in project.execute(command).out
    assert not loaded(project, "shardctl.plugin.waiving", "shardctl.waivers")


def test_the_probe_loads_nothing_for_results_or_waivers(project):
    project.write("conftest.py", NOTE_MODULES)
    project.tests("test_a.py", "test_a")
    assert project("select", "--splits", 1, "--group", 1).lines == ["test_a.py::test_a"]
    assert not loaded(project, "shardctl.results", "shardctl.waivers", "msgspec")


def test_a_recording_shard_reads_the_settings_once(project):
    count_reads = """
        import sys
        def note(event, args):
            if event == "open" and str(args[0]).endswith("shardctl.yaml"):
                print("the settings are read again")
        def pytest_configure():
            sys.addaudithook(note)
    """
    project.write("conftest.py", count_reads)
    project.write("shardctl.yaml", "together: ['*::TestFlow']")
    project.tests("test_a.py", "test_a")
    before_tests = project.pytest("--shardctl-record=r", "-s").out.partition("test_a.py")[0]
    assert "read again" not in before_tests
