"""A waiver is pruned for a missing test only if no machine can have that test."""

import json

import pytest
from auditing import CASES_BY_GPUS, RESULTS, pruned, trial
from support import WAIVES, Scratch

#: A plugin that collects the class Database under another NAME.
RENAMES_CLASSES = """
    import pytest
    def pytest_pycollect_makeitem(collector, name, obj):
        if name == "Database":
            setattr(collector.obj, NAME, type(NAME, (obj,), {}))
            return pytest.Class.from_parent(collector, name=NAME)
"""


@pytest.mark.parametrize("lacks", ["submodule", "sparse checkout", "generated file"])
def test_what_only_this_checkout_lacks_is_kept(project, tmp_path, lacks):
    project.tests("tests/test_here.py", "test_here")
    if lacks == "submodule":
        library = Scratch(tmp_path / "library")
        library.tests("test_x.py", "test_x")
        library.git("init", "-q")
        library.commit()
        project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "tests/more")
    else:
        project.tests("tests/more/test_x.py", "test_x")
        project.write(".gitignore", "more/" if lacks == "generated file" else "")
    live_durations = {"tests/more/test_x.py::test_x": 1, "tests/test_here.py::test_here": 1}
    project.write(".test_durations", live_durations | {"tests/gone.py::test_g": 1})
    project.commit(waives="tests SKIP (1)\ntests/gone.py SKIP (3)\ntests/more/test_x.py::test_x SKIP (2)\n")

    # The clone has no tests/more.
    project.git("clone", "-q", project.root, tmp_path / "clone")
    clone = Scratch(tmp_path / "clone")
    if lacks == "sparse checkout":
        clone.git("sparse-checkout", "set", "--no-cone", "/*", "!/tests/more")
    trial(clone)

    if lacks == "generated file":  # git knows of nothing that the folder lacks, and all in it has passed
        assert pruned(clone, RESULTS, "--collect") == ["tests", "tests/gone.py"]
    else:
        assert pruned(clone, RESULTS, "--collect") == ["tests/gone.py"]
    clone("durations", "update", RESULTS, "--prune")
    assert json.loads(clone.read(".test_durations")).keys() == live_durations.keys()


def test_a_case_that_only_another_machine_has_is_kept(project):
    project.write("test_a.py", CASES_BY_GPUS)
    project.write(WAIVES, "test_a.py::test_a[8] SKIP (1)\n")
    trial(project, GPUS="1 8", code=1)
    assert pruned(project, RESULTS, "--collect") == pruned(project, "--collect") == []
    listed = project("waivers", "audit", "--offline", "--collect", code=1).out
    assert "may exist on other machines only" in listed


@pytest.mark.parametrize(
    ("values", "is_gone"),
    [
        ("[1, 2]", True),
        ("SIZES", True),
        ("range(3)", True),
        ("range(os.cpu_count() % 2 + 1)", False),
        ("MORE", False),
    ],
)
def test_a_case_is_certainly_gone_only_from_written_out_parameters(project, values, is_gone):
    source = f"""
        import os, pytest
        SIZES = (1, pytest.param(2))
        MORE = [1]
        x = MORE.append(2)
        @pytest.mark.parametrize('n', {values})
        def test_a(n, tmp_path): pass
    """
    project.write("test_a.py", source)
    project.write(WAIVES, "test_a.py::test_a[9] SKIP (1)\n")
    assert bool(pruned(project, "--collect")) == is_gone


def test_a_function_that_other_machines_define_anew(project):
    source = """
        import os, pytest
        @pytest.mark.parametrize('on', ['cpu'])
        def test_a(on): pass
        if os.getenv('GPU'):
            @pytest.mark.parametrize('on', ['cpu', 'gpu'])
            def test_a(on): pass
    """
    project.write("test_a.py", source)
    project.write(WAIVES, "test_a.py::test_a[gpu] SKIP (1)\n")
    assert pruned(project, "--collect") == []


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "def pytest_make_parametrize_id(val): pass"},
        {"conftest.py": "import pytest\nif 0:\n  @pytest.fixture(params=[1])\n  def f(): pass"},
        {"shardctl.yaml": "stages: [{name: A, args: [-p, on_the_nodes_only]}]"},
    ],
)
def test_ids_that_a_plugin_may_change_are_not_certainly_gone(project, files):
    project.write("test_a.py", "import pytest\n@pytest.mark.parametrize('n', [1])\ndef test_a(n): pass")
    project.write(WAIVES, "test_a.py::test_a[1-big] SKIP (1)\n")
    for name, text in files.items():
        project.write(name, text)
    assert pruned(project, "--collect") == []


@pytest.mark.parametrize(
    ("name", "loaded_by"),
    [
        ("Database_sqlite+pysqlite_3", "from generator import *"),
        ("Generated", "from generator import *"),
        ("Generated", "pytest_plugins = ['generator']"),
    ],
)
def test_a_generated_name_is_never_refused_or_pruned(project, name, loaded_by):
    project.write("generator.py", RENAMES_CLASSES.replace("NAME", repr(name)))
    project.write("conftest.py", loaded_by)
    project.write("test_a.py", "class Database:\n    def test_a(self): pass")
    (test,) = project.collected()
    project("waive", 1, test)
    project("waivers", "check")
    assert name in test
    assert pruned(project) == pruned(project, "--collect") == []


def test_pytest_has_the_last_word_before_a_name_is_pruned(project, monkeypatch):
    project.write("generator.py", RENAMES_CLASSES.replace("NAME", "'Generated'"))
    project.write("test_a.py", "class Database:\n    def test_a(self): pass")
    project.write(WAIVES, "test_a.py::Generated::test_a SKIP (1)\ntest_a.py::test_gone SKIP (1)\n")
    monkeypatch.setenv("PYTHONPATH", str(project.root))
    monkeypatch.setenv("PYTEST_PLUGINS", "generator")
    assert pruned(project) == ["test_a.py::test_gone"]
