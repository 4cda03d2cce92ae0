"""What a list stands for, and when pytest has to be asked about it."""

import pytest
from support import Done, ran

FIRST_OF_TWO = ("--splits", 2, "--group", 1, "--test-list", "l.txt")
FUNCTION_AND_UNITTEST = (
    "import unittest\ndef test_z(): pass\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
)
BOTH_LISTED = "test_m.py::T::test_a\ntest_m.py::test_z\n"


def test_pytest_is_asked_only_when_the_class_matters(project):
    project.write("test_m.py", FUNCTION_AND_UNITTEST)
    project.write("test_unrelated.py", "raise SystemError")
    project.write("l.txt", BOTH_LISTED)
    assert project("select", *FIRST_OF_TWO).lines == ["test_m.py::test_z"]

    project.write("conftest.py", "import needs_a_gpu")
    error = project.refused("select", *FIRST_OF_TWO)
    assert "needs_a_gpu" in error and "shardctl collect" in error and "--assume-functions" in error
    assert project("select", *FIRST_OF_TWO, "--assume-functions").lines == ["test_m.py::T::test_a"]
    project.write(".test_durations", {"test_m.py::T::test_a": 2, "test_m.py::test_z": 1})
    assert project("select", *FIRST_OF_TWO) == Done(code=0, out="test_m.py::T::test_a\n", err="")


def test_absent_files_are_functions_unless_a_launcher_acts_on_it(project):
    project.write("l.txt", BOTH_LISTED)
    assert "taken as plain functions" in project("select", *FIRST_OF_TWO).err
    assert "must not be a guess" in project.refused("select", *FIRST_OF_TWO, "--split-group", 1)
    project.write("l.txt", "t.py::test[b]\nt.py::test[a]\n")
    assert project("select", *FIRST_OF_TWO, "--split-group", 1) == Done(code=0, out="t.py::test[a]\n", err="")


def test_a_collected_list_needs_no_pytest_and_hides_no_new_test(project):
    project.write("test_m.py", FUNCTION_AND_UNITTEST)
    project("collect", "-o", "l.txt")
    project.write("conftest.py", "import needs_a_gpu")
    assert project("select", *FIRST_OF_TWO, "--split-group", 1).lines == ["test_m.py::test_z"]
    assert "collected without -k z" in project.refused("select", *FIRST_OF_TWO, "--", "-k", "z")
    command = project("command", *FIRST_OF_TWO).out
    (project / "conftest.py").unlink()
    project.tests("test_new.py", "test_new")
    assert "collected other tests" in project.execute(command, code=2).err


def test_entries_are_mapped_by_a_rule_and_lines_come_back_as_written(project):
    project.write("shardctl.yaml", "entries: [{prefix: unittest/, id: 'u.py::test_all[{entry}]'}]")
    line = 'unittest/dir -k "a and (b or c)"\tTIMEOUT(60), ISOLATION # slow'
    project.write("l.txt", f"\ufeff# heading\r\n\r\nt.py::a\r\n{line}\r\n".encode())
    project.write(".test_durations", {'u.py::test_all[unittest/dir -k "a and (b or c)"]': 9, "t.py::a": 1})
    assert project("select", *FIRST_OF_TWO).lines == ['u.py::test_all[unittest/dir -k "a and (b or c)"]']
    assert project("select", *FIRST_OF_TWO, "--format", "lines").lines == [line]


def test_the_plugin_filters_orders_and_marks(project):
    project.tests("test_a.py", "test_x", "test_x_long", "test_y", "test_z")
    project.write("test_broken.py", "raise SystemError")
    project.write(
        "l.txt", "test_a.py::test_z\ntest_a.py::test_x\ntest_a.py::test_y SKIP (later)\ntest_a.py::test_z\n"
    )
    outcomes = ran(project.pytest("-v", "--shardctl-test-list=l.txt").out)
    expected = {"test_a.py::test_z": "PASSED", "test_a.py::test_x": "PASSED", "test_a.py::test_y": "SKIPPED"}
    assert list(outcomes.items()) == list(expected.items())


def test_an_entry_that_matches_no_test_stops_everything(project):
    project.write("test_a.py", "import pytest\n@pytest.mark.parametrize('x', [1])\ndef test_load(x): pass")
    project.write("l.txt", "test_a.py::test_load[1]\ntest_a.py::test_lod\n")
    assert "l.txt:2: test_a.py::test_lod matches no test" in project.refused("select", *FIRST_OF_TWO)
    project.write("l.txt", "test_a.py::test_load[1]\ntest_a.py::test_load[2]\n")
    for command in project("command", "--splits", 2, "--test-list", "l.txt").lines:
        assert "Nearest: test_a.py::test_load[1]" in project.execute(command, code=2).err


@pytest.mark.parametrize(("args", "tests_in_shard"), [([], 3), (["--", "-k", "not 2"], 2)])
def test_wide_entries_and_filters_give_what_really_runs(project, args, tests_in_shard):
    cases = "import pytest\n@pytest.mark.parametrize('x', [1, 2, 3])\ndef test_p(x): pass\ndef test_q(): pass"
    project.write("test_a.py", cases)
    project.tests("sub/test_b.py", "test_b1", "test_b2")
    project.write("l.txt", "sub\ntest_a.py::test_p\n")
    selected = project("select", *FIRST_OF_TWO, *args).lines
    assert len(selected) == tests_in_shard
    assert list(ran(project.execute(project("command", *FIRST_OF_TWO, *args).out, "-v").out)) == selected


@pytest.mark.parametrize("cwd", [".", "app", "app/tests"])
@pytest.mark.parametrize("ini", [None, "app/pytest.ini", "app/setup.py"])
def test_lists_name_tests_from_the_root_wherever_pytest_starts(project, cwd, ini):
    project.tests("app/tests/test_a.py", "test_a", "test_b")
    if ini:
        project.write(ini, "")
    listing = project.write("l.txt", "app/tests/test_a.py::test_b\n")
    options = ("--splits", 1, "--group", 1, "--test-list", listing)
    output = project.execute(project("command", *options, cwd=cwd).out, "--collect-only -q", cwd=cwd).lines
    really_collected = [line for line in output if "::" in line]
    assert really_collected
    assert project("select", *options, cwd=cwd).lines == really_collected


def test_paths_and_skipped_folders_beside_a_list(project):
    project.tests("cpu/test_c.py", "test_c")
    project.tests("gpu/test_g.py", "test_g")
    project.write("l.txt", "cpu/test_c.py::test_c\ngpu/test_g.py::test_g\n")
    assert "l.txt:2: " in project.refused(
        "select", "--splits", 1, "--group", 1, "--test-list", "l.txt", "--", "cpu"
    )
    project.write("gpu/conftest.py", "import pytest\npytest.importorskip('gpu_driver')")
    assert "1 passed, 1 skipped" in project.pytest("--shardctl-test-list=l.txt").out


def test_pytest_is_asked_about_many_files_by_their_folders(project):
    listed = [f"tests/{'inner/' * (number % 2)}test_{number}.py" for number in range(60)]
    for file in listed:
        project.tests(file, "test_a", "test_b")
    project.write("tests/test_unlisted.py", "raise SystemError")
    project.write("l.txt", "\n".join(listed))
    selected = project("select", "--splits", 1, "--group", 1, "--test-list", "l.txt").lines
    assert selected == [f"{file}::{test}" for file in listed for test in ("test_a", "test_b")]
