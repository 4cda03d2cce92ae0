import pytest
from support import WAIVES, ran


def test_a_matrix_for_a_bug_runs_its_waived_test(project):
    project.copy_example("gpu-ci")
    (job,) = project("bot", "/bot run --bug 4100001", "--format", "matrix").json["include"]
    assert job["stage"] == "H100-PyTorch-2"
    assert job["platform"] == "H100"
    assert job["timeout"] == 4 * 60

    verbose_command = job["command"].replace(" pytest ", " pytest -v ")
    outcomes = ran(project.bash(verbose_command).out)
    assert outcomes["accuracy/test_models.py::TestSmall::test_fp8[cache=on]"] == "PASSED"


@pytest.mark.parametrize(
    "source",
    ["test-list: l.txt", "test-list: l.txt, splitting-algorithm: setup_aware", "test-db: {file: db.yml}"],
)
def test_a_matrix_for_a_bug_that_only_a_list_names(project, source):
    project.tests("test_a.py", "test_a", "test_b")
    lines = ["test_a.py::test_a SKIP (1)", "test_a.py::test_b skip (2)"]
    project.write("l.txt", "\n".join(lines))
    project.write("db.yml", {"version": "0.0.1", "l0": [{"tests": lines}]})
    project.write("shardctl.yaml", f"stages: [{{name: A, splits: 2, {source}}}, {{name: B}}]")
    (job,) = project("bot", "/bot run --bug 2", "--format", "matrix").json["include"]
    out = project.bash(f"{job['command']} -v").out
    assert ran(out) == {"test_a.py::test_b": "PASSED"}
    assert "warning: " not in out
    assert project("which", "--bug", 2, "--format", "json").json["stages"] == [job["stage"]]
    assert "no waiver names" in project.refused("bot", "/bot run --bug 3")

    project.write(WAIVES, "test_a.py::test_b SKIP (3)\n")
    assert "will skip it" in project("bot", "/bot run --bug 2").out
    assert "will skip it" not in project("bot", "/bot run --bug 2 --bug 3").out
