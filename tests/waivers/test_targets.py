"""A waiver that cannot match is refused by `waive` and found by `check`. A real one never is."""

import pytest
from support import WAIVES

COLLECTS_YAML = """
    import pytest
    class Case(pytest.Item):
        def runtest(self): assert 0
    class Cases(pytest.File):
        def collect(self): yield Case.from_parent(self, name="log in as a@b")
    def pytest_collect_file(parent, file_path):
        if file_path.suffix == ".yaml":
            return Cases.from_parent(parent, path=file_path)
"""
MAPS_UNITTEST = """
    rootdir: tests/defs
    entries: [{prefix: unittest/, id: "test_unit.py::test_unit[{entry}]"}]
"""


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ('tests -k "not slow"', "`entries` rule"),
        (f"tests -k {'x' * 300}", "`entries` rule"),
        ("tests/test_a.py tests/test_b.py", "`entries` rule"),
        ("tests/test_a.py::test_a[1] -m slow", "`entries` rule"),
        ("tests/test_a.py::test_a[1] - assert 0", "`entries` rule"),
        (".shardctl/latest", "a tool's own files"),
        (".git", "a tool's own files"),
        ("tests::test_a", "is a folder"),
        ("README.md", "nothing here collects"),
        ("src", "nothing here collects"),
        ("src/model.py", "nothing here collects"),
        ("tests/conftest.py", "nothing here collects"),
        ("tests/emptied", "nothing here collects"),
    ],
)
def test_what_can_never_match(project, name, cause):
    project.tests("tests/test_a.py", "test_a")
    project.write("tests/conftest.py", "import pytest  # for all tests")
    project.write("tests/emptied/__pycache__/test_old.pyc", "")
    project.write("src/model.py", "LATEST = latest = 1")
    project.write("README.md", "How to test")
    assert cause in project.refused("waive", 1, name)

    project("waive", 1, name, "--skip-existence")
    (problem,) = project("waivers", "check", code=1).lines
    assert f"{name} can never match" in problem
    assert cause in problem


@pytest.mark.parametrize("line", ["./", "/elsewhere/t.py", '"t.py::test_a[1]@db"'])
@pytest.mark.parametrize("option", ["--staged", "--collect"])
def test_check_finds_what_only_an_editor_can_write(suite, line, option):
    suite.commit(waives=f"{line} SKIP (1)\n")
    assert "can never match" in suite("waivers", "check", option, code=1).out


@pytest.mark.parametrize(
    ("files", "args"),
    [
        pytest.param({"a/login.yaml": "", "conftest.py": COLLECTS_YAML}, [], id="conftest"),
        pytest.param({"a/b/login.yaml": "", "a/b/conftest.py": COLLECTS_YAML}, [], id="inner conftest"),
        pytest.param(
            {"a/login.yaml": "", "cases.py": COLLECTS_YAML, "pytest.ini": "[pytest]\naddopts = -p cases"},
            [],
            id="named plugin",
        ),
        pytest.param({"a/guide.md": ">>> 1\n2\n"}, ["--doctest-glob=*.md"], id="doctest"),
        pytest.param({"a/checks.py": "def test_a(): assert 0"}, ["a/checks.py"], id="named file"),
        pytest.param({"a/my dir -x/test_a.py": "def test_a(): assert 0"}, [], id="spaces"),
        pytest.param(
            {
                "a/spec.py": "def it_works(): assert 0",
                "pytest.ini": "[pytest]\npython_files = spec.py\npython_functions = it_",
            },
            [],
            id="other patterns",
        ),
    ],
)
def test_what_pytest_collects_is_never_refused(project, files, args):
    for name, text in files.items():
        project.write(name, text)
    (test,) = project.collected(*args)
    for bug, name in enumerate(["a", test.partition("::")[0]]):
        assert project("waive", bug, name, "--dry-run").lines == [f"+ {name} SKIP ({bug})"]
    project("waive", 1, test)
    project("waivers", "check")
    assert "1 skipped" in project.pytest(*args).out


def test_an_installed_plugin_may_collect_from_anywhere_in_its_package(project, tmp_path, monkeypatch):
    project.write("../site/yamlish-1.dist-info/METADATA", "Name: yamlish\nVersion: 1")
    project.write("../site/yamlish-1.dist-info/entry_points.txt", "[pytest11]\nyamlish = yamlish")
    project.write("../site/yamlish/__init__.py", "pytest_plugins = ['yamlish.hooks']")
    project.write("../site/yamlish/hooks.py", COLLECTS_YAML)
    project.write("login.yaml", "")
    assert "required_plugins" in project.refused("waive", 1, "login.yaml")
    monkeypatch.syspath_prepend(tmp_path / "site")
    project("waive", 1, "login.yaml")


@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "[pytest]\nrequired_plugins = pytest-yamlish"},
        {"shardctl.yaml": "stages: [{name: A, args: [-p, on_the_nodes_only]}]"},
        {"shardctl.yaml": "stages: [{name: A, args: [--yamlish]}]"},
        {".gitignore": "a/test_*.py"},
    ],
)
def test_what_only_other_machines_may_collect_is_accepted(project, files):
    for name, text in {"a/login.yaml": "", **files}.items():
        project.write(name, text)
    project("waive", 1, "a")
    project.commit()
    assert project("waivers", "check", "--staged").out == ""


def test_xdists_group_is_no_part_of_an_id(suite):
    pasted = ["t.py::test_a@db", "t.py::test_b[a@b]@db"]
    assert suite("waive", 1, *pasted).lines == ["+ t.py::test_a SKIP (1)", "+ t.py::test_b[a@b] SKIP (1)"]
    suite("unwaive", 1, *pasted)
    assert suite.read(WAIVES) == ""

    suite.write(WAIVES, "t.py::test_a SKIP (1)\nt.py::test_a@db SKIP (1)\n")
    assert suite("unwaive", 1, "t.py::test_a@db").lines == ["- t.py::test_a@db SKIP (1)"]


@pytest.mark.parametrize("option", [(), ("--collect",)])
def test_waivers_below_a_mapped_entry(project, option):
    project.write("shardctl.yaml", MAPS_UNITTEST)
    source = "import pytest\n@pytest.mark.parametrize('e', ['unittest/dir -k a'])\ndef test_unit(e): pass"
    project.write("tests/defs/test_unit.py", source)
    project.tests("tests/unittest/dir/test_x.py", "test_a")
    inside = ["unittest/dir", "unittest/dir/test_x.py", "unittest/dir/test_x.py::test_a"]
    for bug, name in enumerate(["unittest/dir -k a", *inside]):
        project("waive", bug, name)
    project("waivers", "check", *option)

    assert "Nearest: test_a" in project.refused("waive", 1, "unittest/dir/test_x.py::test_b")
    (project / "tests/unittest/dir/test_x.py").unlink()
    assert len(project("waivers", "check", *option, code=1).lines) == 2
