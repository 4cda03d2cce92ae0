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


@pytest.fixture
def use_published_hook(project, tmp_path):
    """The hook's own definition; only its environment is this one, so that nothing is downloaded."""
    source = Scratch(tmp_path / "source")
    source.write(".pre-commit-hooks.yaml", (REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    source.git("init", "-q")

    def use(*args):
        hook = {"id": "shardctl-waivers", "language": "system", "args": args}
        repo = {"repo": str(source.root), "rev": source.commit(), "hooks": [hook]}
        project.write(".pre-commit-config.yaml", {"repos": [repo]})
        project.run("pre-commit", "install", "-t", "pre-commit", "-t", "commit-msg")

    return use


@pytest.mark.parametrize("folder", [".", "services/api"])
def test_the_published_hook_through_real_pre_commit(project, use_published_hook, folder):
    use_published_hook()
    project.write(WAIVES, "")
    project.write(f"{folder}/{WAIVES}", "")
    project.git("add", "-A")
    assert project.git("commit", "-m", "start").err.count("check waivers") == 1  # not again at commit-msg
    assert_hook_stops_deleting_a_waived_test(Scratch(project / folder))


def test_the_published_hook_collects_a_project_in_a_subfolder(project, use_published_hook):
    use_published_hook("--collect")
    project.write("sub/sizes.py", "SIZES = [1]")
    source = "import pytest, sizes\n@pytest.mark.parametrize('n', sizes.SIZES)\ndef test_a(n): pass"
    project.write("sub/tests/test_a.py", source)
    project.write(f"sub/{WAIVES}", "tests/test_a.py::test_a[2] SKIP (1)\n")
    project.git("add", "-A")
    refusal = project.git("commit", "-m", "x", code=1).err
    assert f"sub/{WAIVES}:1: tests/test_a.py::test_a[2] no longer exists" in refusal


@pytest.mark.parametrize("config", [None, ".pre-commit-config.yaml", "two/.pre-commit-config.yaml"])
def test_one_hook_serves_the_projects_in_all_subfolders(project, config):
    if config:
        project.write(config, "repos: []\n")
    for folder in ("two", "one"):
        project.write(f"{folder}/shardctl.yaml", "")
    project("init", cwd="two")
    project("init", cwd="one", code=(0, 2))  # it need not know of the other's configuration
    assert_hook_stops_deleting_a_waived_test(Scratch(project / "two"))


def test_a_hook_that_only_speaks_of_pre_commit_does_not_pass_for_it(project):
    project.write(".pre-commit-config.yaml", "repos: []\n")
    project.write(".git/hooks/pre-commit", "#!/bin/sh\n# our pre-commit run\n").chmod(0o755)
    project("init")
    assert_hook_stops_deleting_a_waived_test(project)


def test_init_only_adds_lines_and_ends_them_as_the_file_does(project):
    config = b"\xef\xbb\xbfrepos:  \r\n- repo: meta\r\n  hooks: [{id: identity}]"
    project.write(".pre-commit-config.yaml", config)
    project.write(".gitattributes", b"*.png binary\r\n")
    project.commit()
    project("init")
    assert [line.split()[1] for line in project.git("diff", "--numstat").lines] == ["0", "0"]
    for name in (".gitattributes", ".pre-commit-config.yaml"):
        assert "\n" not in project.read(name).replace("\r\n", "")


def test_a_merge_rule_in_another_spelling_is_enough(project):
    project.write(".gitattributes", "waives.txt\ttext merge=shardctl\n")
    assert ".gitattributes" not in project("init").out


def test_the_merge_rule_fits_a_file_of_any_name(project):
    project.write("shardctl.yaml", "waivers: {file: 'ci [gpu]/waives.txt'}")
    project("init")
    assert project.git("check-attr", "merge", "ci [gpu]/waives.txt").out.endswith("shardctl\n")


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
