"""A file that a waiver skips need not be importable."""

import pytest
from support import WAIVES, ran, verified

GOOD = ["test_good.py::test_a", "test_good.py::test_b", "test_good.py::test_c"]
BROKEN = ["gpu/test_model.py::test_x", "gpu/test_model.py::test_y"]
NEEDS_DRIVER = "import os\nif not os.environ.get('DRIVER'):\n    import no_such_driver\n"


@pytest.fixture(autouse=True)
def suite(project):
    project.write("pytest.ini", "[pytest]")
    project.tests("test_good.py", "test_a", "test_b", "test_c")
    project.write("gpu/test_model.py", NEEDS_DRIVER + "def test_x(): pass\ndef test_y(): pass\n")
    project.write(WAIVES, "gpu/test_model.py SKIP (7)\n")
    project.commit()


def run_all(project, *options, more="-v"):
    """The outcomes in each of two shards."""
    exports = project("command", "--splits", 2, "--record", "results", *options).lines
    return [ran(project.execute(export, more).out) for export in exports]


def test_plain_pytest_skips_it_and_says_why(project):
    out = project.pytest().out
    assert "3 passed, 1 skipped" in out
    assert "7: gpu/test_model.py skipped, and cannot be imported: ModuleNotFoundError" in out
    assert "matches no test" not in out


@pytest.mark.parametrize("algorithm", ["least_duration", "setup_aware"])
def test_select_and_the_shards_agree(project, algorithm):
    options = ("--splitting-algorithm", algorithm)
    selected = [project("select", "--splits", 2, "--group", group, *options) for group in (1, 2)]
    assert "gpu/test_model.py is waived" in selected[0].err
    assert [list(outcomes) for outcomes in run_all(project, *options)] == [one.lines for one in selected]
    assert sorted(selected[0].lines + selected[1].lines) == GOOD
    project("verify", "results")


def test_a_folder_whose_conftest_cannot_be_imported(project):
    project.write("gpu/conftest.py", NEEDS_DRIVER)
    project.write(WAIVES, "gpu SKIP (7)\n")
    assert sorted(test for outcomes in run_all(project) for test in outcomes) == GOOD


def test_a_class_that_cannot_be_collected(project):
    wrongly_parametrized = "    @pytest.mark.parametrize('absent', [1])\n    def test_x(self): pass"
    project.write("gpu/test_model.py", f"import pytest\nclass TestModel:\n{wrongly_parametrized}")
    assert sorted(test for outcomes in run_all(project) for test in outcomes) == GOOD
    project("verify", "results")


@pytest.mark.parametrize("args", [(), ("--", "-k", "test")], ids=["taken at its word", "pytest is asked"])
def test_listed_tests_keep_their_places(project, args):
    project.write("list.txt", "\n".join(BROKEN + GOOD))
    options = ("--test-list", "list.txt", *args)
    selected = [project("select", "--splits", 2, "--group", group, *options).lines for group in (1, 2)]
    first, second = run_all(project, *options)
    assert [list(first), list(second)] == selected
    assert first | second == dict.fromkeys(GOOD, "PASSED") | dict.fromkeys(BROKEN, "SKIPPED")
    project("verify", "results")


def test_a_plan_runs_on_a_machine_that_cannot_import_it(project, monkeypatch):
    monkeypatch.setenv("DRIVER", "1")
    project("plan", "--splits", 2, "-o", "plan.json")
    monkeypatch.delenv("DRIVER")
    first, second = run_all(project, "--plan", "plan.json")
    assert first | second == dict.fromkeys(GOOD, "PASSED") | dict.fromkeys(BROKEN, "SKIPPED")
    project("verify", "results", "--plan", "plan.json")


@pytest.mark.parametrize("waiver", ["gpu/test_model.py XFAIL (7)", "gpu/test_model.py::test_x SKIP (7)"])
def test_only_a_skip_of_the_whole_file_excuses_it(project, waiver):
    project.write(WAIVES, waiver)
    assert "no_such_driver" in project.refused("command", "--splits", 2)
    project.pytest(code=2)


def test_another_platforms_waiver_is_refused_when_the_command_is_made(project):
    project.write(WAIVES, "full:H100/gpu/test_model.py SKIP (7)")
    assert "is not waived for these shards" in project.refused("command", "--splits", 2)
    assert len(run_all(project, "--platform", "H100")) == 2


def test_trying_the_fix_shows_the_error(project):
    assert "no_such_driver" in project.pytest("--shardctl-run-bug=7", code=2).out


def test_it_needs_the_plugin(project):
    assert "cannot be imported" in project.refused("command", "--splits", 2, "--no-guard")


@pytest.mark.parametrize("more", ["", "-n 1"])
def test_results_do_not_outlive_the_waiver(project, more):
    project("plan", "--splits", 1, "-o", "plan.json")
    export = project("command", "--plan", "plan.json", "--record", "results").out
    project.execute(export, f"--junitxml=junit.xml {more}")
    for results in ("results", "junit.xml"):
        project("verify", results, "--plan", "plan.json")
    project("unwaive", 7, "--all")
    for results in ("results", "junit.xml"):
        problems = verified(project, results, "--plan", "plan.json")["problems"]
        assert problems == ["no longer waived, and not run since: gpu/test_model.py"]


def test_its_waiver_is_neither_dead_nor_pruned(project):
    project("waivers", "check", "--collect")
    project("waivers", "audit", "--collect", "--prune", "--offline")
    assert project.read(WAIVES) == "gpu/test_model.py SKIP (7)\n"


@pytest.mark.parametrize("algorithm", ["least_duration", "setup_aware"])
@pytest.mark.parametrize(
    "without_it", ["import no_such_driver", "import pytest; pytest.importorskip('none')"]
)
def test_a_file_that_only_the_node_can_import_is_skipped_there_too(project, algorithm, without_it):
    source = project.read("gpu/test_model.py")
    project.write("gpu/test_model.py", source.replace("import no_such_driver", without_it))
    for line in project("command", "--splits", 2, "--splitting-algorithm", algorithm, "--record", "r").lines:
        project.execute(line, env={"DRIVER": "1"})
    assert verified(project, "r", code=0)["tests"] == len(GOOD)
    project.write(WAIVES, "")
    assert not verified(project, "r")["ok"]
