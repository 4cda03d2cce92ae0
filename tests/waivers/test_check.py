import pytest
from support import REPOSITORY, WAIVES

from shardctl.suite.existence.source_tree import SourceTree


def test_every_problem_is_reported_at_once(project, monkeypatch):
    project.tests("t.py", *(f"test_{name}" for name in "abcdefgh"))
    project.tests("u.py", "test_a")
    project.write("shardctl.yaml", "platforms: {H100: , sm90: }")
    lines = {
        "full:H10/t.py::test_a SKIP (1)": "unknown platform 'H10'. Nearest: H100",
        "gone.py::test_a SKIP (1)": "gone.py does not exist",
        "t.py::test_b SKIP (1)": None,
        "t.py::test_b SKIP(#1)": "duplicate of line 3",
        "t.py::test_c SKIP (1)": None,
        "t.py::test_c XFAIL (2)": "XFAIL (2) here, but SKIP (1) on line 5",
        "t.py::test_d SKIP (it hangs)": "no bug",
        "t.py::test_e SKIP (https:/bugs/1)": "malformed bug",
        "t.py::test_f TIMEOUT (90) SKIP (1)": "TIMEOUT",
        "t.py::test_g": "no marker",
        "=======": "conflict marker",
        "t.py::test_hh SKIP (1)": "Nearest: test_h",
        "u.py::test_a SKIP (1)": "redundant: line 14",
        "u.py SKIP (1)": "out of order",
    }
    project.write(WAIVES, "\n".join(lines))
    found = project("waivers", "check", code=1).lines
    expected = [(number, cause) for number, cause in enumerate(lines.values(), 1) if cause]
    for line, (number, cause) in zip(found, expected, strict=True):
        assert line.startswith(f"{WAIVES}:{number}: ") and cause in line
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert (
        f"::error file={WAIVES},line=11::conflict marker; finish the merge"
        in project("waivers", "check", code=1).lines
    )
    assert len(project("waivers", "check", "--format", "json", code=1).json) == len(expected)


def test_fix_keeps_comments_with_their_entries(project):
    project.tests("t.py", "test_a", "test_b", "test_c")
    text = (
        "# heading\r\nt.py::test_c SKIP (3)\r\n# about b\r\nt.py::test_b TIMEOUT (9) SKIP (2) # b\r\n"
        "# again\r\nt.py::test_c SKIP (#3)\r\n"
    )
    project.write(WAIVES, text.encode())
    project("waivers", "check", "--fix")
    fixed = [
        "# heading",
        "",
        "# about b",
        "t.py::test_b SKIP (2) # b",
        "# again",
        "t.py::test_c SKIP (3)",
        "",
    ]
    assert project.read(WAIVES).split("\r\n") == fixed


def test_fix_decides_nothing(project):
    project.tests("t.py", "test_a")
    text = "gone.py SKIP (1)\nt.py::test_a SKIP (1)\nt.py::test_a SKIP (2)\n"
    project.write(WAIVES, text)
    project("waivers", "check", "--fix", code=1)
    assert project.read(WAIVES) == text


def test_rules_can_be_relaxed_and_a_sorters_output_passes(project):
    project.tests("t.py", "test_a", "test_B", "test_\xe9")
    lines = ["t.py::test_\xe9 SKIP (1)", "# c", "\ufefft.py::test_a SKIP (1)", " t.py::test_B SKIP (1)"]
    project.write(WAIVES, b"\n".join(sorted(line.encode() for line in lines)))
    project("waivers", "check")
    project.write(WAIVES, "t.py::test_a SKIP\nt.py::test_B SKIP (slow)\n")
    project.write("shardctl.yaml", "waivers: {require-bug: false, require-order: false}")
    project("waivers", "check")


@pytest.mark.parametrize(
    ("source", "name", "certainly_gone"),
    [
        ("def test_a(): pass", "test_ab", True),
        ("def test_a(): pass", "test_a[any]", False),
        ("class TestA:\n  def test_a(self): pass\nclass TestB: pass", "TestB::test_a", True),
        ("import unittest\nclass A(unittest.TestCase): pass", "A::test_a", True),
        ("class Base: pass\nclass TestA(Base): pass", "TestA::test_a", True),
        ("class Base:\n  def test_a(self): pass\nclass TestA(Base): pass", "TestA::test_a", False),
        ("from base import Base\nclass TestA(Base): pass", "TestA::test_a", False),
        ("from base import TestA", "TestA::test_a", False),
        ("from base import *", "test_a", False),
        ("if 1:\n  def test_a(): pass", "test_a", False),
        ("test_a = make()", "test_a", False),
        ("globals()['test_' + x] = f", "test_a", False),
        ("class TestA: pass\nsetattr(TestA, n, f)", "TestA::test_a", False),
        ("class TestA: pass\nTestA.test_a = f", "TestA::test_a", False),
        ("class TestA: pass\nadd_tests(TestA)", "TestA::test_a", False),
        ("@ddt\nclass TestA: pass", "TestA::test_a", False),
        ("class TestA(metaclass=M): pass", "TestA::test_a", False),
        ("class TestA:\n  @expand(x)\n  def test_a(self): pass", "TestA::test_a_0", False),
        ("def f(): '>>> 1'", "t.f", False),
        ("def broken(:", "test_a", False),
    ],
)
def test_a_test_is_gone_only_if_that_is_certain(project, source, name, certainly_gone):
    project.write("t.py", source)
    assert bool(SourceTree(project.root).missing(f"t.py::{name}")) == certainly_gone


def test_only_collect_imports_and_finds_renamed_cases(project):
    cases = (
        "import pytest\nopen('imported', 'w').close()\n@pytest.mark.parametrize('x', ['x-1'])\n"
        "def test_a(x): pass"
    )
    project.write("test_a.py", cases)
    project.write("test_gpu.py", "import pytest\npytest.importorskip('gpu')\ndef test_g(): pass")
    project.tests("test_slow.py", "test_slow")
    project.write("pytest.ini", "[pytest]\naddopts = -k 'not slow'")
    project.write(
        WAIVES,
        "test_a.py::test_a[x] SKIP (1)\ntest_gpu.py::test_g[1] SKIP (1)\ntest_slow.py::test_slow SKIP (1)\n",
    )
    project("waivers", "check")
    assert not (project / "imported").exists()
    (line,) = project("waivers", "check", "--collect", code=1).lines
    assert line.endswith("Nearest: test_a.py::test_a[x-1]")


def commit_that_deletes_a_waived_test_is_stopped(project):
    project.tests("test_a.py", "test_a")
    project("waive", 1, "test_a.py::test_a")
    project.commit()
    project.git("rm", "-q", "test_a.py")
    assert "test_a.py does not exist" in project.git("commit", "-m", "delete", code=1).err


def test_the_published_hook_through_real_pre_commit(project, tmp_path, monkeypatch):
    """The hook's own definition; only its environment is this one, so that nothing is downloaded."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    source = type(project)(tmp_path / "source")
    source.write(".pre-commit-hooks.yaml", (REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    source.git("init", "-q")
    hook = {"id": "shardctl-waivers", "language": "system"}
    project.write(
        ".pre-commit-config.yaml",
        {"repos": [{"repo": str(source.root), "rev": source.commit(), "hooks": [hook]}]},
    )
    project.run("pre-commit", "install")
    commit_that_deletes_a_waived_test_is_stopped(project)


@pytest.mark.parametrize(
    "config", [None, "repos: []\n", "# ours\nrepos:\n-   repo: meta\n    hooks: [{id: identity}]\n"]
)
def test_init_installs_the_hook_and_is_safe_to_repeat(project, config, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    if config:
        project.write(".pre-commit-config.yaml", config)
    assert "created shardctl.yaml" in project("init").out
    assert project("init").lines == ["everything is already set up"]
    commit_that_deletes_a_waived_test_is_stopped(project)


def test_init_leaves_a_users_own_hook_alone(project):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nmine\n")
    assert "add this line" in project("init", code=2).err
    assert project.read(".git/hooks/pre-commit") == "#!/bin/sh\nmine\n"


def test_the_plain_hook_checks_what_is_staged(project):
    project.tests("t.py", "test_a")
    project("init")
    project.commit(waives="t.py::test_a SKIP (1)\n")
    project.git("rm", "-q", "--cached", "t.py")
    assert "t.py does not exist" in project.git("commit", "-m", "x", code=1).err
    project.write(WAIVES, "t.py::test_a SKIP (1) # until=soon\n")
    project.git("add", "-A")
    project.write(WAIVES, "")
    assert "until=soon is not a date" in project.git("commit", "-m", "x", code=1).err


@pytest.mark.parametrize("config", [None, "repos: []\n"])
def test_init_writes_no_hook_into_a_global_folder(project, tmp_path, monkeypatch, config):
    (tmp_path / "hooks").mkdir()
    (tmp_path / "gitconfig").write_text(f"[core]\nhooksPath={tmp_path}/hooks\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    if config:
        project.write(".pre-commit-config.yaml", config)
    assert "outside this clone" in project("init", code=2).err
    assert list((tmp_path / "hooks").iterdir()) == []
    project.git("config", "core.hooksPath", ".githooks")
    assert "created .githooks/pre-commit" in project("init").out
