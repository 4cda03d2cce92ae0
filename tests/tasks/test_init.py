"""`shardctl init`, and the commit hook in each way that it can be installed."""

import pytest
from support import REPOSITORY, WAIVES, Scratch


@pytest.fixture(autouse=True)
def own_pre_commit_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))


def assert_hook_stops_deleting_a_waived_test(project):
    """Commit a test with its waiver, and then try to commit the deletion of its file."""
    project.tests("test_a.py", "test_a")
    project("waive", 1, "test_a.py::test_a")
    project.commit()
    project.git("rm", "-q", "test_a.py")
    assert "test_a.py does not exist" in project.git("commit", "-m", "delete", code=1).err


def test_the_published_hook_through_real_pre_commit(project, tmp_path):
    """The hook's own definition; only its environment is this one, so that nothing is downloaded."""
    source = Scratch(tmp_path / "source")
    source.write(".pre-commit-hooks.yaml", (REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    source.git("init", "-q")
    hook = {"id": "shardctl-waivers", "language": "system"}
    project.write(
        ".pre-commit-config.yaml",
        {"repos": [{"repo": str(source.root), "rev": source.commit(), "hooks": [hook]}]},
    )
    project.run("pre-commit", "install")
    assert_hook_stops_deleting_a_waived_test(project)


@pytest.mark.parametrize(
    "config",
    [
        pytest.param(None, id="without pre-commit"),
        pytest.param("repos: []\n", id="no hooks yet"),
        pytest.param("# ours\nrepos:\n-   repo: meta\n    hooks: [{id: identity}]\n", id="other hooks"),
    ],
)
def test_init_installs_the_hook_and_is_safe_to_repeat(project, config):
    if config:
        project.write(".pre-commit-config.yaml", config)
    assert "created shardctl.yaml" in project("init").out
    assert project("init").lines == ["everything is already set up"]
    assert_hook_stops_deleting_a_waived_test(project)


def test_init_leaves_a_users_own_hook_alone(project):
    own_hook = "#!/bin/sh\nmine\n"
    project.write(".git/hooks/pre-commit", own_hook)
    assert "add this line" in project("init", code=2).err
    assert project.read(".git/hooks/pre-commit") == own_hook


def test_the_plain_hook_checks_what_is_staged(project):
    project.tests("t.py", "test_a")
    project("init")
    project.commit(waives="t.py::test_a SKIP (1)\n")

    # The test file leaves the commit, but stays in the work tree.
    project.git("rm", "-q", "--cached", "t.py")
    assert "t.py does not exist" in project.git("commit", "-m", "x", code=1).err

    # A bad waiver is staged, but gone from the work tree.
    project.write(WAIVES, "t.py::test_a SKIP (1) # until=soon\n")
    project.git("add", "-A")
    project.write(WAIVES, "")
    assert "until=soon is not a date" in project.git("commit", "-m", "x", code=1).err


@pytest.mark.parametrize("config", [None, "repos: []\n"], ids=["without pre-commit", "with pre-commit"])
def test_init_writes_no_hook_into_a_global_folder(project, tmp_path, monkeypatch, config):
    (tmp_path / "hooks").mkdir()
    (tmp_path / "gitconfig").write_text(f"[core]\nhooksPath={tmp_path}/hooks\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    if config:
        project.write(".pre-commit-config.yaml", config)
    assert "outside this clone" in project("init", code=2).err
    assert list((tmp_path / "hooks").iterdir()) == []

    project.git("config", "core.hooksPath", ".githooks")
    assert "created .githooks/pre-commit" in project("init").out
