"""`--prune` deletes only on positive evidence."""

import json
import textwrap

import pytest
from support import WAIVES, Scratch, without_plugins

CASES = """
    import os, pytest
    @pytest.mark.parametrize("gpus", os.environ.get("GPUS", "1").split())
    def test_a(gpus): assert gpus == "1"
"""
RENAMES_CLASSES = """
    import pytest
    def pytest_pycollect_makeitem(collector, name, obj):
        if name == "Database":
            setattr(collector.obj, NAME, type(NAME, (obj,), {}))
            return pytest.Class.from_parent(collector, name=NAME)
"""


def trial(project, *options, code=0, **env):
    project.pytest("--shardctl-run-waived", "--shardctl-record=r", *options, env=env, code=code)


def pruned(project, *options):
    done = project(
        "waivers", "audit", "--offline", "--prune", "--min-runs=1", "--format=json", *options, code=(0, 1)
    )
    return [row["test"] for row in done.json if row["pruned"]]


@pytest.fixture
def waived(project):
    project.write(".gitignore", "r/\n__pycache__/\n")
    project.tests("test_a.py", "test_a")
    project.commit(waives="test_a.py::test_a SKIP (1)\n")
    return project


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
    kept = dict.fromkeys(["tests/more/test_x.py::test_x", "tests/test_here.py::test_here"], 1)
    project.write(".test_durations", kept | {"tests/gone.py::test_g": 1})
    project.commit(waives="tests SKIP (1)\ntests/gone.py SKIP (3)\ntests/more/test_x.py::test_x SKIP (2)\n")
    project.git("clone", "-q", project.root, tmp_path / "clone")
    clone = Scratch(tmp_path / "clone")
    if lacks == "sparse checkout":
        clone.git("sparse-checkout", "set", "--no-cone", "/*", "!/tests/more")
    trial(clone)
    expected = ["tests", "tests/gone.py"] if lacks == "generated file" else ["tests/gone.py"]
    assert pruned(clone, "r", "--collect") == expected
    clone("durations", "update", "r", "--prune")
    assert json.loads(clone.read(".test_durations")).keys() == kept.keys()


def test_a_case_that_only_another_machine_has_is_kept(project):
    project.write("test_a.py", CASES)
    project.write(WAIVES, "test_a.py::test_a[8] SKIP (1)\n")
    trial(project, GPUS="1 8", code=1)
    assert pruned(project, "r", "--collect") == pruned(project, "--collect") == []
    assert (
        "may exist on other machines only"
        in project("waivers", "audit", "--offline", "--collect", code=1).out
    )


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
    head = "import os, pytest\nSIZES = (1, pytest.param(2))\nMORE = [1]\nx = MORE.append(2)"
    project.write(
        "test_a.py", f"{head}\n@pytest.mark.parametrize('n', {values})\ndef test_a(n, tmp_path): pass"
    )
    project.write(WAIVES, "test_a.py::test_a[9] SKIP (1)\n")
    assert bool(pruned(project, "--collect")) == is_gone


@pytest.mark.parametrize("untried", [["-k", "not 8"], ["--splits=2", "--group=1"]])
def test_a_function_needs_a_pass_of_every_case(project, untried):
    project.write("test_a.py", CASES)
    project.write(WAIVES, "test_a.py::test_a SKIP (1)\n")
    trial(project, *untried, GPUS="1 8")
    assert pruned(project, "r") == []


def test_a_case_that_the_results_only_skip_has_no_pass(project):
    project.write("test_a.py", CASES)
    project.write(WAIVES, "test_a.py::test_a SKIP (1)\n")
    trial(project)
    project.pytest("--shardctl-record=nightly", env={"GPUS": "1 8"})
    assert pruned(project, "r", "nightly") == []
    assert pruned(project, "r") == ["test_a.py::test_a"]


@pytest.mark.parametrize("results", ["r", "j.xml"])
@pytest.mark.parametrize("trouble", ["second try", "crash at exit", None])
def test_only_clean_passes_count(waived, trouble, results):
    bodies = {
        "second try": "assert 'again' in globals() or globals().update(again=1)",
        "crash at exit": "import atexit; atexit.register(os.abort)",
    }
    waived.tests("test_a.py", "test_a", body=bodies.get(trouble, "pass"))
    trial(
        waived, "--retries=1", "--junitxml=j.xml", code=None, PYTEST_ADDOPTS=without_plugins("pytest-retry")
    )
    assert bool(pruned(waived, results)) == (trouble is None)


@pytest.mark.parametrize("name", ["tests.test_a", "elsewhere.test_a"])
def test_a_failure_in_junit_keeps_the_waiver_whether_or_not_its_id_is_found(project, name):
    project.write("app/pytest.ini", "[pytest]")
    project.tests("app/tests/test_a.py", "test_a", body="assert not os.environ.get('FAIL')")
    project.write(WAIVES, "app/tests/test_a.py::test_a SKIP (1)\n")
    trial(project, "app")
    project.pytest("app", "-p", "no:shardctl", "--junitxml=j.xml", env={"FAIL": "1"}, code=1)
    project.write("r/j.xml", project.read("j.xml").replace("tests.test_a", name))
    assert pruned(project, "r") == []
    (project / "r/j.xml").unlink()
    assert pruned(project, "r") == ["app/tests/test_a.py::test_a"]


def test_passes_under_another_waiver_do_not_count(waived):
    trial(waived)
    waived("waive", 2, "test_a.py::test_a", "--relink")
    assert "made under the waiver for 1" in waived("waivers", "audit", "r", "--offline", "--min-runs=1").err
    waived.commit(waives="")
    waived.commit(waives="test_a.py::test_a SKIP (1)\n")
    assert pruned(waived, "r") == []


def test_passes_count_only_once_their_branch_is_merged(waived):
    waived.git("switch", "-qc", "fix")
    waived.write("fix.py", "")
    waived.commit()
    trial(waived)
    waived.git("switch", "-q", "main")
    assert pruned(waived, "r") == []
    waived.git("merge", "-q", "fix")
    waived.write("later.py", "")
    waived.commit()
    assert pruned(waived, "r") == ["test_a.py::test_a"]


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
    assert name in test and pruned(project) == pruned(project, "--collect") == []


def test_pytest_has_the_last_word_before_a_name_is_pruned(project, monkeypatch):
    project.write("generator.py", RENAMES_CLASSES.replace("NAME", "'Generated'"))
    project.write("test_a.py", "class Database:\n    def test_a(self): pass")
    project.write(WAIVES, "test_a.py::Generated::test_a SKIP (1)\ntest_a.py::test_gone SKIP (1)\n")
    monkeypatch.setenv("PYTHONPATH", str(project.root))
    monkeypatch.setenv("PYTEST_PLUGINS", "generator")
    assert pruned(project) == ["test_a.py::test_gone"]


def test_durations_of_mapped_entries_are_kept(project):
    project.write("shardctl.yaml", "entries: [{prefix: unittest/, id: 'test_u.py::test_all[{entry}]'}]")
    project.tests("test_a.py", "test_a")
    durations = {"test_a.py::test_a": 1, 'unittest/api -k "slow"': 9}
    project.write(".test_durations", durations)
    project.write("shard.json", {})
    project("durations", "update", "shard.json", "--prune")
    assert json.loads(project.read(".test_durations")) == durations
    assert "dead" not in project("durations", "check").out


@pytest.mark.parametrize("command", ["unwaive 1 --all", "waivers audit --offline --prune"])
def test_a_comment_goes_with_its_waiver_and_is_printed(project, command):
    project.tests("z.py", "test_z")
    project.write(WAIVES, "# heading\n\n# why it hangs\ngone.py SKIP (1)\nz.py SKIP (2)\n")
    assert "# why it hangs" in project(*command.split()).out
    assert project.read(WAIVES) == "# heading\n\nz.py SKIP (2)\n"


def test_unwaive_reads_a_pipe_to_its_end(project):
    project.write(WAIVES, "t.py::a SKIP (1)\nt.py::b SKIP (1)\nt.py::c SKIP (1)\n")
    assert "--all" in project.bash("true | shardctl unwaive 1", code=2).err
    assert project.bash("(sleep 2.5; echo t.py::a) | shardctl unwaive 1").out == "- t.py::a SKIP (1)\n"
    assert len(project.bash("shardctl unwaive 1 -n </dev/null").lines) == 2
    assert len(project.bash("true | shardctl unwaive 1 --all").lines) == 2


def test_a_shallow_clone_counts_only_passes_of_its_own_source(waived, tmp_path):
    trial(waived)
    waived.write("regression.py", "")
    waived.commit()
    waived.git("clone", "-q", "--depth=1", f"file://{waived.root}", tmp_path / "shallow")
    assert pruned(Scratch(tmp_path / "shallow"), waived / "r") == []


def test_a_test_whose_file_has_changed_must_pass_again(waived):
    trial(waived)
    waived.tests("test_a.py", "test_a", body="assert 0")
    waived.commit()
    assert pruned(waived, "r") == []


@pytest.mark.parametrize(
    "files",
    [
        {"sub/test_b.py": "import os\nif os.environ.get('GPU'):\n    def test_gpu(): assert 0"},
        {"sub/test_b.py": "def test_gpu(): assert 0", "sub/conftest.py": "collect_ignore = ['test_b.py']"},
    ],
)
def test_a_folder_whose_files_show_tests_that_no_machine_has_collected(project, files):
    project.tests("sub/test_a.py", "test_a")
    for name, text in {WAIVES: "sub SKIP (1)\n", **files}.items():
        project.write(name, text)
    trial(project)
    assert pruned(project, "r") == []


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
    for name, text in {WAIVES: "test_a.py::test_a[1-big] SKIP (1)\n", **files}.items():
        project.write(name, text)
    assert pruned(project, "--collect") == []


@pytest.mark.parametrize("trouble", ["import missing", "os.abort()"])
def test_a_platform_that_never_collected_is_unknown(waived, trouble):
    waived.write(
        "test_a.py", f"import os\nif os.environ['SHARDCTL_PLATFORM'] == 'B': {trouble}\ndef test_a(): pass"
    )
    trial(waived, SHARDCTL_PLATFORM="A")
    trial(waived, SHARDCTL_PLATFORM="B", code=None)
    assert pruned(waived, "r") == []


@pytest.mark.parametrize(("scope", "expected"), [("module", []), ("function", ["test_a.py::test_a"])])
def test_a_shared_fixtures_teardown_error_counts_against_its_tests(waived, scope, expected):
    source = f"""
        import pytest
        @pytest.fixture(scope="{scope}")
        def server(request):
            yield
            assert request.node.name == "test_a"
        def test_a(server): pass
        def test_z(server): pass
    """
    waived.write("test_a.py", source)
    trial(waived, code=1)
    assert pruned(waived, "r") == expected


def test_a_skipped_subtest_is_no_clean_pass(waived):
    waived.write("test_a.py", "import pytest\ndef test_a(subtests):\n    with subtests.test(): pytest.skip()")
    trial(waived)
    assert pruned(waived, "r") == []


def test_durations_keys_of_a_rootdir_in_a_subfolder(project):
    project.write("tests/pytest.ini", "[pytest]")
    project.write("tests/conftest.py", "collect_ignore = ['test_gpu.py']")
    project.tests("tests/test_a.py", "test_a")
    project.tests("tests/test_gpu.py", "test_g")
    kept = {"test_a.py::test_a": 1, "test_gpu.py::test_g": 500}
    project.write(".test_durations", kept | {"test_a.py::test_gone": 5})
    project.write("shard.json", {})
    assert "pruned test_a.py::test_gone" in project("durations", "update", "shard.json", "--prune").err
    assert json.loads(project.read(".test_durations")) == kept


def test_a_function_that_other_machines_define_anew(project):
    cases = "@pytest.mark.parametrize('on', {})\ndef test_a(on): pass"
    on_gpus = textwrap.indent(cases.format(["cpu", "gpu"]), "    ")
    project.write("test_a.py", f"import os, pytest\n{cases.format(['cpu'])}\nif os.getenv('GPU'):\n{on_gpus}")
    project.write(WAIVES, "test_a.py::test_a[gpu] SKIP (1)\n")
    assert pruned(project, "--collect") == []


def test_passes_of_an_unknown_source_do_not_count(waived):
    waived.write("fix.py", "")
    trial(waived, SHARDCTL_SOURCE="nightly")
    (waived / "fix.py").unlink()
    assert pruned(waived, "r") == []


def test_a_platform_must_be_tried_even_if_narrower_waivers_hold_its_known_tests(project):
    project.write("shardctl.yaml", "platforms: {A: , B: }")
    project.write("test_a.py", CASES)
    project.write(WAIVES, "full:B/test_a.py::test_a[1] SKIP (2)\ntest_a.py SKIP (1)\n")
    trial(project, SHARDCTL_PLATFORM="A")
    assert pruned(project, "r") == []
    trial(project, SHARDCTL_PLATFORM="B")
    assert pruned(project, "r") == ["test_a.py::test_a[1]", "test_a.py"]
