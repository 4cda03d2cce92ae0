from support import ran


def test_a_matrix_for_a_bug_runs_its_waived_test(project):
    project.copy_example("gpu-ci")
    (job,) = project("bot", "/bot run --bug 4100001", "--format", "matrix").json["include"]
    assert job["stage"] == "H100-PyTorch-2"
    assert job["platform"] == "H100"
    assert job["timeout"] == 4 * 60

    verbose_command = job["command"].replace(" pytest ", " pytest -v ")
    outcomes = ran(project.bash(verbose_command).out)
    assert outcomes["accuracy/test_models.py::TestSmall::test_fp8[cache=on]"] == "PASSED"
