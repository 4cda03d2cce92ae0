"""Every test under a waiver must have passed, on every platform."""

import pytest
from auditing import CASES_BY_GPUS, RESULTS, pruned, trial
from support import WAIVES


@pytest.mark.parametrize("untried", [["-k", "not 8"], ["--splits=2", "--group=1"]])
def test_a_function_needs_a_pass_of_every_case(project, untried):
    project.write("test_a.py", CASES_BY_GPUS)
    project.write(WAIVES, "test_a.py::test_a SKIP (1)\n")
    trial(project, *untried, GPUS="1 8")
    assert pruned(project, RESULTS) == []


def test_a_case_that_the_results_only_skip_has_no_pass(project):
    project.write("test_a.py", CASES_BY_GPUS)
    project.write(WAIVES, "test_a.py::test_a SKIP (1)\n")
    trial(project)
    project.pytest("--shardctl-record=nightly", env={"GPUS": "1 8"})
    assert pruned(project, RESULTS, "nightly") == []
    assert pruned(project, RESULTS) == ["test_a.py::test_a"]


def test_a_platform_must_be_tried_even_if_narrower_waivers_hold_its_known_tests(project):
    project.write("shardctl.yaml", "platforms: {A: , B: }")
    project.write("test_a.py", CASES_BY_GPUS)
    project.write(WAIVES, "full:B/test_a.py::test_a[1] SKIP (2)\ntest_a.py SKIP (1)\n")
    trial(project, SHARDCTL_PLATFORM="A")
    assert pruned(project, RESULTS) == []
    trial(project, SHARDCTL_PLATFORM="B")
    assert pruned(project, RESULTS) == ["test_a.py::test_a[1]", "test_a.py"]
