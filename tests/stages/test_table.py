"""Declaring stages in shardctl.yaml, and asking for them by name."""

import pytest
from support import WAIVES

from shardctl.api import Request, select

GB300 = "GB300-8_GPUs-2_Nodes-PyTorch-Post-Merge"


def multiplying_aliases(levels):
    """YAML in which each key holds the one before it ten times."""
    lines = ["x-0: &a0 [1]"]
    for level in range(1, levels + 1):
        aliases = f"*a{level - 1}," * 10
        lines.append(f"x-{level}: &a{level} [{aliases}]")
    return "\n".join(lines)


#: A shardctl.yaml, and what its error must say.
BAD_CONFIGS = {
    "misspelled key": (
        "stages:\n  - name: A\n    split: 3",
        "shardctl.yaml:3: stages[0].split: unknown key. Nearest: splits",
    ),
    "no shards": ("stages:\n  - name: A\n    splits: 0", "shardctl.yaml:3: stages[0].splits: 0 is less than"),
    "a group": ("stages:\n  - {name: A, group: 1}", "stages[0].group: unknown key"),
    "duplicate key": (
        "stages:\n  - name: A\n    name: B",
        "shardctl.yaml:3: duplicate key 'name', first on line 2",
    ),
    "named like a shard": (
        "stages:\n  - name: A\n  - name: A-1",
        "shardctl.yaml:3: stages[1]: A-1 is also the name",
    ),
    "space in a name": ("stages:\n  - {name: A B}", "holds no space"),
    "bad time-out": ("stages:\n  - {name: A, timeout: soon}", "stages[0].timeout"),
    "two lists": ("stages:\n  - {name: A, test-list: a, test-db: {file: b}}", "not both"),
    "tab": (
        "stages:\n\t- name: A",
        "shardctl.yaml:2: found character that cannot start any token. Indent with spaces",
    ),
    "bad test-db": ("stages: [{name: A, test-db: {file: db.yml}}]", "db.yml:4: l0[0].tests[1]: must be text"),
    "not a mapping": ("- a", "top level"),
    "too deep": ("a: " + "[" * 100 + "]" * 100, "nested more than"),
    "aliases that multiply": (multiplying_aliases(levels=9), "expands to more"),
    "alias that holds itself": ("x-a: &a [*a]", "expands to more"),
    "Python object": ("x-a: !!python/object/apply:os.system [ls]", "could not determine a constructor"),
}


@pytest.mark.parametrize(("config", "cause"), BAD_CONFIGS.values(), ids=BAD_CONFIGS)
def test_errors_give_the_file_the_line_and_the_key(project, config, cause):
    project.write("shardctl.yaml", config)
    project.write("db.yml", "version: 1\nl0:\n- tests: [t.py::a,\n    {t.py::b: 1}]")
    assert cause in project.refused("stages", "list")


def test_a_missing_rootdir_is_named(project):
    project.write("shardctl.yaml", "rootdir: Tests\nstages: [{name: A, test-db: {file: db.yml}}]")
    project.write("db.yml", {"version": "0.0.1", "x": [{"tests": ["t.py::t"]}]})
    assert "rootdir: there is no such folder" in project.refused("stages", "list")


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
    assert shard["name"] == "X[1]?-Y-1"
    assert shard["gpus"] == 16
    assert shard["platforms"] == ["X[1]?"]
    assert shard["timeout"] == 90 * 60

    command = project("command", "--stage", "X[1]?-Y-1", "--format", "json").json
    assert command["env"] == {"PYTHONHASHSEED": "0", "A": "1", "B": "2"}
    assert command["argv"][:4] == ["srun", "--job=X[1]?-Y-1", "pytest", "--shardctl-timeout=90"]


def test_numbers_mean_what_was_typed(project):
    project.tests("test_a.py", "test_a")
    project.write("shardctl.yaml", "stages: [{name: A, timeout: 060, env: {A: 12.10, B: 022, C: 1:30}}]")
    assert " A=12.10 B=022 C=1:30 " in project("command", "--stage", "A-1").out
    (shard,) = project("stages", "list", "--format", "json").json
    assert shard["timeout"] == 60 * 60

    project.write("shardctl.yaml", "stages: [{name: A, timeout: 4:00:00}]")
    assert "timeout" in project.refused("stages", "list")


@pytest.mark.parametrize("cwd", [".", "test-db"])
def test_a_stage_gives_everything_from_any_folder(gpu_ci, cwd):
    shard = gpu_ci("select", "--stage", f"{GB300}-2", "--expect-one", "--format", "json", cwd=cwd).json
    (test,) = shard["tests"]
    assert test["params"] == "2p1d"
    assert test["waiver"]["marker"] == "SKIP"

    command = gpu_ci("command", "--stage", "DGX_H100-4_GPUs-PyTorch-1", cwd=cwd).out
    assert "1 passed, 3 deselected, 1 xpassed" in gpu_ci.execute(command, cwd=cwd).out


@pytest.mark.parametrize("option", ["--group", "--split-group"])
def test_a_shard_refuses_another_group(gpu_ci, option):
    error = gpu_ci.refused("command", "--stage", "H100-PyTorch-2", option, 1)
    assert "by the stage H100-PyTorch-2" in error


def test_an_unknown_shard_gets_a_suggestion(gpu_ci):
    assert "Nearest: H100-PyTorch" in gpu_ci.refused("select", "--stage", "H100-PyTorch-4")


def test_a_multi_node_shard_is_never_guessed(project):
    project.write("shardctl.yaml", "stages: [{name: A, splits: 2, nodes: 2, test-list: l.txt}]")
    project.write("l.txt", "t.py::test_a\nt.py::test_b")
    assert "must not be a guess" in project.refused("select", "--stage", "A-1")


@pytest.fixture
def controller(project):
    """It cannot import the tests, whose equal durations make the shards depend on pytest."""
    project.write("test_t.py", "import a_gpu_library\ndef test_a(): pass\ndef test_b(): pass")
    project.write("l.txt", "test_t.py::test_a\ntest_t.py::test_b")
    project.write("shardctl.yaml", "stages: [{name: A, splits: 2, test-list: l.txt}]\n")
    project.commit()
    project.write(WAIVES, "test_t.py::test_b SKIP (7)\n")
    return project


def test_one_setting_keeps_every_command_from_asking_pytest(controller):
    assert "a_gpu_library" in controller.refused("select", "--stage", "A-2")
    controller.write("shardctl.yaml", controller.read("shardctl.yaml") + "assume-functions: true")
    controller.write("conftest.py", "open('pytest-has-started', 'w').close()")

    for args in [
        ("select", "--stage", "A-2", "--format", "json"),
        ("command", "--stage", "A"),
        ("run", "--stage-list", "A", "--dry-run"),
        ("stages", "list"),
        ("stages", "affected", "--base", "main"),
        ("which", "test_b"),
        ("bot", "/bot run --bug 7", "--format", "matrix"),
        ("unwaive", 7, "--all", "--dry-run"),
    ]:
        assert "A-2" in controller(*args).out
    assert controller("plan", "--splits", 2, "--test-list", "l.txt").out
    assert "--collect" in controller("stages", "check").err
    shard = select(Request(splits=2, group=2, split_group=2, test_list="l.txt", cwd=controller.root))
    assert [test.id for test in shard.tests] == ["test_t.py::test_b"]
    assert not (controller / "pytest-has-started").exists()

    assert "a_gpu_library" in controller.refused("stages", "check", "--collect")
