import pytest

GB300 = "GB300-8_GPUs-2_Nodes-PyTorch-Post-Merge"
DGX = "DGX_H100-4_GPUs-PyTorch"


@pytest.mark.parametrize(
    ("args", "shards"),
    [
        pytest.param(
            ["accuracy/test_models.py::TestSmall::test_bf16"], ["H100-PyTorch-3", f"{DGX}-1"], id="id"
        ),
        pytest.param(["--bug", 4100002], [f"{DGX}-1"], id="bug"),
        pytest.param(["perf"], [f"{GB300}-1", f"{GB300}-2"], id="folder"),
        pytest.param(["CACHE=ON"], ["H100-PyTorch-2"], id="fragment in another case"),
        pytest.param(['unittest/api -k "load"'], ["H100-PyTorch-3"], id="mapped entry"),
    ],
)
def test_ways_to_name_a_test(gpu_ci, args, shards):
    assert gpu_ci("which", *args, "--format", "json").json["stages"] == shards


def test_the_table_shows_the_duration(gpu_ci):
    assert "9m40s" in gpu_ci("which", "cache=on").out


def test_a_misspelled_test_gets_a_suggestion(gpu_ci):
    error = gpu_ci.refused("which", "accuracy/test_models.py::test_caht")
    assert "Nearest: accuracy/test_models.py::test_chat" in error


def test_an_exact_id_is_not_taken_for_a_longer_one(project):
    project.write("shardctl.yaml", "stages: [{name: A, splits: 2, test-list: l.txt}]")
    project.write("l.txt", "t.py::test_x_long\nt.py::test_x")
    project.write(".test_durations", {"t.py::test_x_long": 2, "t.py::test_x": 1})
    assert project("which", "t.py::test_x").lines[-1] == '/bot run --stage-list "A-2"'


@pytest.mark.parametrize(
    "line", ["d/test_t.py # see [1]", "d/./test_t.py::test_a[1]", "d//test_t.py::test_a[1]"]
)
def test_a_test_db_line_that_does_not_spell_the_id_is_not_overlooked(project, line):
    source = """
        import pytest

        @pytest.mark.parametrize("x", [1])
        def test_a(x):
            pass
    """
    project.write("d/test_t.py", source)
    project.write("shardctl.yaml", "stages: [{name: A, test-db: {file: db.yml}}]")
    project.write("db.yml", {"version": 1, "l0": [{"tests": [line]}]})
    assert project("which", "d/test_t.py::test_a[1]", "--format", "json").json["stages"] == ["A-1"]
