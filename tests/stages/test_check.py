import pytest
from support import WAIVES


def test_check_finds_each_kind(project):
    config = """
        platforms: {sm90: }
        stage-defaults: {test-db: {file: db.yml}, timeout: 60}
        stages:
          - {name: A, splits: 3, gpus: 1}
          - {name: B, gpus: 1, nodes: 2, test-timeout: 60}
    """
    test_db = """
        version: 1
        l0:
        - tests: [test_t.py::test_a TIMEOUT (60), test_t.py::test_b]
        - {condition: {ranges: {system_gpu_count: {gte: 4}}}, tests: [test_t.py::test_c]}
    """
    waivers = """
        full:C/test_t.py::test_a SKIP (1)
        full:sm90/test_t.py::test_a SKIP (1)
    """
    project.write("shardctl.yaml", config)
    project.write("db.yml", test_db)
    project.write(WAIVES, waivers)
    project.tests("test_t.py", "test_a", "test_b", "test_c", "test_d")
    project.write(".test_durations", {"test_t.py::test_a": 1, "test_t.py::test_b": 4000})

    flaws = project("stages", "check", "--format", "json", code=1).json

    stage_a = "shardctl.yaml:4"
    stage_b = "shardctl.yaml:5"
    assert {(flaw["kind"], flaw["where"].partition(": ")[0]) for flaw in flaws} == {
        ("empty-shard", stage_a),  # three shards for two tests
        ("test-timeout", stage_a),  # test_a's own
        ("over-timeout", stage_a),  # test_b
        ("not-one-test", stage_b),  # it has two nodes
        ("test-timeout", stage_b),
        ("over-timeout", stage_b),
        ("never-run", "db.yml:4"),  # test_c needs four GPUs
        ("never-run", "test_t.py"),  # test_d is in no list
        ("idle-waiver", f"{WAIVES}:1"),  # no stage has the platform C, but any might have sm90
    }


def test_the_example_is_clean(gpu_ci):
    assert gpu_ci("stages", "check").out == ""
    assert gpu_ci("waivers", "check", "--collect").out == ""


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "import a_gpu_library"},
        {"test_a.py": "import a_gpu_library\ndef test_t(): pass", "test_b.py": "import a_gpu_library"},
        {"pytest.ini": "[pytest]\naddopts = -p a_gpu_library"},
        {"conftest.py": "def pytest_collection_modifyitems(): import a_gpu_library"},
    ],
    ids=["conftest", "each file", "plugin", "hook"],
)
def test_a_collection_that_fails_for_all_stages_is_shown_once(project, files):
    project.write("shardctl.yaml", "stages: [{name: A, test-list: a.txt}, {name: B, args: [test_b.py]}]")
    project.write("a.txt", "test_a.py")
    project.tests("test_a.py", "test_t")
    project.tests("test_b.py", "test_t")
    for name, text in files.items():
        project.write(name, text)

    first, second = project("stages", "check", "--format", "json", code=1).json

    assert "No module named 'a_gpu_library'" in first["message"]
    assert second["message"] == "stage B: fails for the same cause as A"


def test_another_cause_is_shown_too(project):
    project.write("shardctl.yaml", "stages: [{name: A, args: [test_a.py]}, {name: B}]")
    project.write("test_a.py", "import a_gpu_library")
    project.write("test_b.py", "import another_library")
    assert "another_library" in project("stages", "check", code=1).out


def test_a_list_line_for_a_tag_that_no_stage_has(project):
    project.write("shardctl.yaml", "stages: [{name: H100, test-list: l.txt}]")
    project.write("l.txt", "full:H100/t.py::a\nfull:H10O/t.py::b")
    (line,) = project("stages", "check", "--no-collect", code=1).lines
    assert line.startswith("l.txt:2: unknown platform 'H10O'")
    assert "Nearest: H100" in line


@pytest.mark.parametrize(
    "given", [{"env": {"SHARDCTL_PLATFORM": "arm"}}, {"args": ["--shardctl-platform", "arm"]}]
)
def test_a_tag_that_a_stage_gives_to_pytest_is_known(project, given):
    project.tests("test_t.py", "test_a", "test_b")
    project.write("l.txt", "test_t.py\nfull:arm/test_t.py::test_b\n")
    project.write("shardctl.yaml", {"stages": [{"name": "A", "test-list": "l.txt", **given}]})
    assert project("stages", "check").out == ""
