import pytest
from support import WAIVES, ran

from shardctl.stages.testdb import holds

GB300 = "GB300-8_GPUs-2_Nodes-PyTorch-Post-Merge"


@pytest.fixture
def gpu_ci(project):
    project.copy_example("gpu-ci")
    project.commit()
    return project


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ({"terms": {"stage": "pre_merge", "unknown": "x"}}, True),
        ({"terms": {"stage": "PRE_MERGE"}}, False),
        ({"ranges": {"gpus": {"gte": 4, "lte": 4}}}, True),
        ({"ranges": {"gpus": {"gte": 5}}}, False),
        ({"wildcards": {"gpu": ["*a100*", "*h100*"]}}, True),
        ({"wildcards": {"gpu": "b*"}, "terms": {"stage": "pre_merge"}}, False),
    ],
)
def test_conditions(condition, expected):
    assert holds(condition, {"stage": "pre_merge", "gpus": 4, "gpu": "DGX_H100"}) == expected


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (
            "stages:\n  - name: A\n    split: 3",
            "shardctl.yaml:3: stages[0].split: unknown key. Nearest: splits",
        ),
        ("stages:\n  - name: A\n    splits: 0", "shardctl.yaml:3: stages[0].splits: 0 is less than"),
        ("stages:\n  - {name: A, group: 1}", "stages[0].group: unknown key"),
        ("stages:\n  - name: A\n    name: B", "shardctl.yaml:3: duplicate key 'name', first on line 2"),
        ("stages:\n  - name: A\n  - name: A-1", "shardctl.yaml:3: stages[1]: A-1 is also the name"),
        ("stages:\n  - {name: A B}", "holds no space"),
        ("stages:\n  - {name: A, timeout: soon}", "stages[0].timeout"),
        ("stages:\n  - {name: A, test-list: a, test-db: {file: b}}", "not both"),
        (
            "stages:\n\t- name: A",
            "shardctl.yaml:2: found character that cannot start any token. Indent with spaces",
        ),
        ("stages: [{name: A, test-db: {file: db.yml}}]", "db.yml:4: l0[0].tests[1]: must be text"),
        ("- a", "top level"),
        ("a: " + "[" * 100 + "]" * 100, "nested more than"),
        (
            "x-0: &a0 [1]\n" + "".join(f"x-{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9)),
            "expands to more",
        ),
        ("x-a: &a [*a]", "expands to more"),
        ("x-a: !!python/object/apply:os.system [ls]", "could not determine a constructor"),
    ],
    ids=range(15),
)
def test_errors_give_the_file_the_line_and_the_key(project, config, cause):
    project.write("shardctl.yaml", config)
    project.write("db.yml", "version: 1\nl0:\n- tests: [t.py::a,\n    {t.py::b: 1}]")
    assert cause in project.refused("stages", "list")


def test_shared_settings_are_written_once(project):
    config = """
        x-big: &big {gpus: 8, nodes: 2, env: {B: 2}}
        stage-defaults: {test-list: l.txt, timeout: 90, env: {A: 1}, launcher: [srun, "--job={stage}"]}
        stages:
          - {<<: *big, name: "X[1]?-Y", gpus: 16, test-timeout: 90s}
    """
    project.write("shardctl.yaml", config)
    project.write("l.txt", "t.py::a")
    (shard,) = project("stages", "list", "--format", "json").json
    assert (shard["name"], shard["gpus"], shard["platforms"], shard["timeout"]) == (
        "X[1]?-Y-1",
        16,
        ["X[1]?"],
        5400,
    )
    command = project("command", "--stage", "X[1]?-Y-1", "--format", "json").json
    assert command["env"] == {"PYTHONHASHSEED": "0", "A": "1", "B": "2"}
    assert command["argv"][:4] == ["srun", "--job=X[1]?-Y-1", "pytest", "--timeout=90"]


def test_a_stage_gives_everything_and_refuses_another_group(gpu_ci):
    for cwd in (".", "test-db"):
        shard = gpu_ci("select", "--stage", f"{GB300}-2", "--expect-one", "--format", "json", cwd=cwd).json
        assert [(test["params"], test["waiver"]["marker"]) for test in shard["tests"]] == [("2p1d", "SKIP")]
        done = gpu_ci.execute(gpu_ci("command", "--stage", "DGX_H100-4_GPUs-PyTorch-1", cwd=cwd).out, cwd=cwd)
        assert "1 passed, 3 deselected, 1 xpassed" in done.out
    for option in ("--group", "--split-group"):
        assert "by the stage H100-PyTorch-2" in gpu_ci.refused(
            "command", "--stage", "H100-PyTorch-2", option, 1
        )
    assert "Nearest: H100-PyTorch" in gpu_ci.refused("select", "--stage", "H100-PyTorch-4")


@pytest.mark.parametrize("bug", [4100001, 4100003])
def test_from_an_unwaive_to_that_very_test_running(gpu_ci, bug):
    removed, comment = gpu_ci("unwaive", bug).lines
    assert gpu_ci("stages", "affected", "--base", "main").lines[-1] == comment
    answer = gpu_ci("bot", comment).json
    (stage,) = answer["stages"]
    outcomes = ran(gpu_ci.execute(gpu_ci("command", "--stage", stage).out, "-v").out)
    assert outcomes[removed.split()[1].removeprefix("full:GB300/")] == "PASSED" and answer["partial"]


def test_which(gpu_ci):
    def stages(*args):
        return gpu_ci("which", *args, "--format", "json").json["stages"]

    assert stages("accuracy/test_models.py::TestSmall::test_bf16") == [
        "H100-PyTorch-3",
        "DGX_H100-4_GPUs-PyTorch-1",
    ]
    assert stages("--bug", 4100002) == ["DGX_H100-4_GPUs-PyTorch-1"]
    assert stages("perf") == [f"{GB300}-1", f"{GB300}-2"]
    assert stages("CACHE=ON") == ["H100-PyTorch-2"]
    assert stages('unittest/api -k "load"') == ["H100-PyTorch-3"]
    assert "9m40s" in gpu_ci("which", "cache=on").out
    assert "Nearest: accuracy/test_models.py::test_chat" in gpu_ci.refused(
        "which", "accuracy/test_models.py::test_caht"
    )


def test_an_exact_id_is_not_taken_for_a_longer_one(project):
    project.write("shardctl.yaml", "stages: [{name: A, splits: 2, test-list: l.txt}]")
    project.write("l.txt", "t.py::test_x_long\nt.py::test_x")
    project.write(".test_durations", {"t.py::test_x_long": 2, "t.py::test_x": 1})
    assert project("which", "t.py::test_x").lines[-1] == '/bot run --stage-list "A-2"'


def test_check_finds_each_kind(project):
    config = """
        platforms: {sm90: }
        stage-defaults: {test-db: {file: db.yml}, timeout: 60}
        stages:
          - {name: A, splits: 3, gpus: 1}
          - {name: B, gpus: 1, nodes: 2, test-timeout: 60}
    """
    project.write("shardctl.yaml", config)
    blocks = "- tests: [test_t.py::test_a TIMEOUT (60), test_t.py::test_b]\n"
    blocks += "- {condition: {ranges: {system_gpu_count: {gte: 4}}}, tests: [test_t.py::test_c]}"
    project.write("db.yml", f"version: 1\nl0:\n{blocks}")
    project.tests("test_t.py", "test_a", "test_b", "test_c", "test_d")
    project.write(".test_durations", {"test_t.py::test_a": 1, "test_t.py::test_b": 4000})
    project.write(WAIVES, "full:C/test_t.py::test_a SKIP (1)\nfull:sm90/test_t.py::test_a SKIP (1)\n")
    found = project("stages", "check", "--format", "json", code=1).json
    assert {(finding["kind"], finding["where"].split(": ")[0]) for finding in found} == {
        *((kind, "shardctl.yaml:4") for kind in ("empty-shard", "test-timeout", "over-timeout")),
        *((kind, "shardctl.yaml:5") for kind in ("not-one-test", "test-timeout", "over-timeout")),
        ("never-run", "db.yml:4"),
        ("never-run", "test_t.py"),
        ("idle-waiver", f"{WAIVES}:1"),
    }


def test_the_example_is_clean(gpu_ci):
    assert gpu_ci("stages", "check").out == gpu_ci("waivers", "check", "--collect").out == ""


def test_a_multi_node_shard_is_never_guessed(project):
    project.write("shardctl.yaml", "stages: [{name: A, splits: 2, nodes: 2, test-list: l.txt}]")
    project.write("l.txt", "t.py::test_a\nt.py::test_b")
    assert "must not be a guess" in project.refused("select", "--stage", "A-1")


def test_numbers_mean_what_was_typed(project):
    project.tests("test_a.py", "test_a")
    project.write("shardctl.yaml", "stages: [{name: A, timeout: 060, env: {A: 12.10, B: 022, C: 1:30}}]")
    assert " A=12.10 B=022 C=1:30 " in project("command", "--stage", "A-1").out
    assert project("stages", "list", "--format", "json").json[0]["timeout"] == 3600
    project.write("shardctl.yaml", "stages: [{name: A, timeout: 4:00:00}]")
    assert "timeout" in project.refused("stages", "list")


def test_a_condition_in_another_case_and_a_missing_rootdir_are_named(project):
    project.write(
        "db.yml",
        {"version": "0.0.1", "x": [{"condition": {"terms": {"Backend": "a"}}, "tests": ["t.py::t"]}]},
    )
    stages = {"stages": [{"name": "A", "backend": "b", "test-db": {"file": "db.yml"}}]}
    project.write("shardctl.yaml", stages)
    assert "says Backend, and the stage backend" in project.refused("stages", "list")
    project.write("shardctl.yaml", stages | {"rootdir": "Tests"})
    assert "rootdir: there is no such folder" in project.refused("stages", "list")
