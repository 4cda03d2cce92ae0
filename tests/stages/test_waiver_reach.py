"""A waiver whose tests are not all known stays, whatever has passed."""

import cProfile
import pstats
import shutil

import pytest
from auditing import RESULTS, pruned, reasons_to_go, trial
from support import WAIVES


@pytest.mark.parametrize(
    "files",
    [
        {"sub/test_b.py": "import os\nif os.environ.get('GPU'):\n    def test_gpu(): assert 0"},
        {"sub/test_b.py": "def test_gpu(): assert 0", "sub/conftest.py": "collect_ignore = ['test_b.py']"},
    ],
)
def test_a_folder_whose_files_show_tests_that_no_machine_has_collected(project, files):
    project.tests("sub/test_a.py", "test_a")
    project.write(WAIVES, "sub SKIP (1)\n")
    for name, text in files.items():
        project.write(name, text)
    trial(project)
    assert pruned(project, RESULTS) == []


def calls_to_audit(project, functions):
    """How many Python functions the audit calls, where each test of a stage has a waiver that has passed."""
    names = [f"test_{number}" for number in range(functions)]
    project.tests("test_t.py", *names)
    project.write("all.txt", "".join(f"test_t.py::{name}\n" for name in names))
    project.write("shardctl.yaml", "stages: [{name: A, test-list: all.txt}]")
    project.write(WAIVES, "".join(f"test_t.py::{name} SKIP (1)\n" for name in names))
    shutil.rmtree(project / RESULTS, ignore_errors=True)
    trial(project, "--shardctl-platform=A")
    reasons_to_go(project, RESULTS, "--offline")  # the first call imports modules
    with cProfile.Profile() as profile:
        assert len(reasons_to_go(project, RESULTS, "--offline", "--min-runs=1")) == functions
    return pstats.Stats(profile).total_calls


def test_the_work_grows_linearly_with_a_stages_tests_and_waivers(project):
    assert calls_to_audit(project, 400) < 4.4 * calls_to_audit(project, 100)


@pytest.mark.parametrize(
    ("other", "lines", "is_pruned"),
    [
        ("test-list: b.txt", "test_a.py::test_b", True),
        ("test-list: b.txt", "test_a.py::test_b\ntest_a.py::test_h[1] SKIP (9)", True),
        ("args: [-k, test_b]", "", True),
        ("test-list: b.txt", "test_a.py", False),
        ("test-list: b.txt", "test_a.py::test_b\nfull:B200-2/test_a.py::test_h", False),
    ],
)
def test_a_stage_is_waited_for_only_if_it_may_need_the_waiver(project, other, lines, is_pruned):
    source = "import pytest\ndef test_b(): pass\n@pytest.mark.parametrize('n', [1])\ndef test_h(n): pass"
    project.write("test_a.py", source)
    project.write("h.txt", "test_a.py::test_h")
    project.write("b.txt", lines)
    stages = f"[{{name: H100, test-list: h.txt}}, {{name: B200, splits: 2, {other}}}]"
    project.write("shardctl.yaml", f"stages: {stages}")
    project.commit(waives="test_a.py::test_h SKIP (1)\n")
    for shard in ["H100-1", "B200-1", *(["B200-2"] if is_pruned else [])]:
        line = project("command", "--stage", shard, "--record", RESULTS, "--format", "shell").out
        project.bash(line.replace(" pytest ", " pytest --shardctl-run-bug=1 "))
    assert bool(reasons_to_go(project, RESULTS, "--offline", "--min-runs=1")) == is_pruned
