import pytest
from support import ran

HALF = ("--splits", 2, "--group", 1, "--test-list", "l.txt")
MIXED = "import unittest\ndef test_z(): pass\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
MIXED_LIST = "test_m.py::T::test_a\ntest_m.py::test_z\n"


def test_pytest_is_asked_only_when_the_class_matters(project):
    project.write("test_m.py", MIXED)
    project.write("test_unrelated.py", "raise SystemError")
    project.write("l.txt", MIXED_LIST)
    assert project("select", *HALF).lines == ["test_m.py::test_z"]

    project.write("conftest.py", "import needs_a_gpu")
    error = project.refused("select", *HALF)
    assert "needs_a_gpu" in error and "shardctl collect" in error and "--assume-functions" in error
    assert project("select", *HALF, "--assume-functions").lines == ["test_m.py::T::test_a"]
    project.write(".test_durations", {"test_m.py::T::test_a": 2, "test_m.py::test_z": 1})
    assert project("select", *HALF) == (0, "test_m.py::T::test_a\n", "")


def test_absent_files_are_functions_unless_a_launcher_acts_on_it(project):
    project.write("l.txt", MIXED_LIST)
    assert "taken as plain functions" in project("select", *HALF).err
    assert "must not be a guess" in project.refused("select", *HALF, "--split-group", 1)
    project.write("l.txt", "t.py::test[b]\nt.py::test[a]\n")
    assert project("select", *HALF, "--split-group", 1) == (0, "t.py::test[a]\n", "")


def test_a_collected_list_needs_no_pytest_and_hides_no_new_test(project):
    project.write("test_m.py", MIXED)
    project("collect", "-o", "l.txt")
    project.write("conftest.py", "import needs_a_gpu")
    assert project("select", *HALF, "--split-group", 1).lines == ["test_m.py::test_z"]
    assert "collected without -k z" in project.refused("select", *HALF, "--", "-k", "z")
    command = project("command", *HALF).out
    (project / "conftest.py").unlink()
    project.tests("test_new.py", "test_new")
    assert "collected other tests" in project.execute(command, code=2).err


def test_entries_are_mapped_by_a_rule_and_lines_come_back_as_written(project):
    project.write("shardctl.yaml", "entries: [{prefix: unittest/, id: 'u.py::test_all[{entry}]'}]")
    line = 'unittest/dir -k "a and (b or c)"\tTIMEOUT(60), ISOLATION # slow'
    project.write("l.txt", f"\ufeff# heading\r\n\r\nt.py::a\r\n{line}\r\n".encode())
    project.write(".test_durations", {'u.py::test_all[unittest/dir -k "a and (b or c)"]': 9, "t.py::a": 1})
    assert project("select", *HALF).lines == ['u.py::test_all[unittest/dir -k "a and (b or c)"]']
    assert project("select", *HALF, "--format", "lines").lines == [line]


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
    assert "l.txt:2: test_a.py::test_lod matches no test" in project.refused("select", *HALF)
    project.write("l.txt", "test_a.py::test_load[1]\ntest_a.py::test_load[2]\n")
    for command in project("command", "--splits", 2, "--test-list", "l.txt").lines:
        assert "Nearest: test_a.py::test_load[1]" in project.execute(command, code=2).err


@pytest.mark.parametrize("args", [[], ["--", "-k", "not 2"]])
def test_wide_entries_and_filters_give_what_really_runs(project, args):
    cases = "import pytest\n@pytest.mark.parametrize('x', [1, 2, 3])\ndef test_p(x): pass\ndef test_q(): pass"
    project.write("test_a.py", cases)
    project.tests("sub/test_b.py", "test_b1", "test_b2")
    project.write("l.txt", "sub\ntest_a.py::test_p\n")
    selected = project("select", *HALF, *args).lines
    assert len(selected) == (2 if args else 3)
    assert list(ran(project.execute(project("command", *HALF, *args).out, "-v").out)) == selected


@pytest.mark.parametrize("cwd", [".", "app", "app/tests"])
@pytest.mark.parametrize("ini", [None, "app/pytest.ini", "app/setup.py"])
def test_lists_name_tests_from_the_root_wherever_pytest_starts(project, cwd, ini):
    project.tests("app/tests/test_a.py", "test_a", "test_b")
    if ini:
        project.write(ini, "")
    listing = project.write("l.txt", "app/tests/test_a.py::test_b\n")
    options = ("--splits", 1, "--group", 1, "--test-list", listing)
    output = project.execute(project("command", *options, cwd=cwd).out, "--collect-only -q", cwd=cwd).lines
    assert project("select", *options, cwd=cwd).lines == [line for line in output if "::" in line] != []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t.py::a\nERROR u.py\n1 test collected, 1 error in 0.1s\n", "errors while collecting"),
        ("t.py: 2\n\n2 tests collected in 0.1s\n", "exactly one more -q"),
        ("t.py::a TIMEOUT (soon)\n", "<stdin>:1: expected one TIMEOUT"),
        ("t.py::a\nt.py::b TIMOUT (5)\n", "<stdin>:2: unexpected 'TIMOUT'"),
        ("# nothing\n", "no test at all"),
    ],
)
def test_bad_lists(project, text, cause):
    assert cause in project.refused("select", "--splits", 1, "--group", 1, "--test-list", "-", stdin=text)


def test_printed_output_with_warnings_and_noise(project):
    text = (
        "note: x::y\nt.py::a[# SKIP]\nt.py::b\n\n=== warnings summary ===\nt.py::b\n\n"
        "2/5 tests collected (3 deselected) in 1s\n"
    )
    done = project("select", "--splits", 1, "--group", 1, "--test-list", "-", stdin=text)
    assert done.lines == ["t.py::a[# SKIP]", "t.py::b"]


def test_paths_and_skipped_folders_beside_a_list(project):
    project.tests("cpu/test_c.py", "test_c")
    project.tests("gpu/test_g.py", "test_g")
    project.write("l.txt", "cpu/test_c.py::test_c\ngpu/test_g.py::test_g\n")
    assert "l.txt:2: " in project.refused(
        "select", "--splits", 1, "--group", 1, "--test-list", "l.txt", "--", "cpu"
    )
    project.write("gpu/conftest.py", "import pytest\npytest.importorskip('gpu_driver')")
    assert "1 passed, 1 skipped" in project.pytest("--shardctl-test-list=l.txt").out


def test_printed_output_that_was_copied_or_marked_up(project):
    project.tests("t.py", "test_a", "test_b", "test_c")
    lines = [
        " t.py::test_a  ",
        "# t.py::test_b",
        "t.py::test_c TIMEOUT (5)",
        "",
        "3 tests collected in 0.01s",
    ]
    select = ("select", "--splits", 1, "--group", 1, "--test-list", "-")
    assert project(*select, stdin="\n".join(lines)).lines == ["t.py::test_a", "t.py::test_c"]
    assert "time stamps" in project.refused(*select, stdin="".join(f"08:00 {line}\n" for line in lines))
    assert "no whole files" in project.refused(*select, stdin="\n".join([lines[0], "u.py", *lines[1:]]))


def test_absolute_paths_and_invisible_characters(project):
    project.tests("t.py", "test_a")
    select = ("select", "--splits", 1, "--group", 1, "--test-list", "-")
    assert project(*select, stdin=f"{project.root}/t.py::test_a").lines == ["t.py::test_a"]
    assert "U+200B" in project.refused(*select, stdin="t.py::test_a\u200b")


def test_pytest_is_asked_about_many_files_by_their_folders(project):
    listed = [f"tests/{'inner/' * (number % 2)}test_{number}.py" for number in range(60)]
    for file in listed:
        project.tests(file, "test_a", "test_b")
    project.write("tests/test_unlisted.py", "raise SystemError")
    project.write("l.txt", "\n".join(listed))
    selected = project("select", "--splits", 1, "--group", 1, "--test-list", "l.txt").lines
    assert selected == [f"{file}::{test}" for file in listed for test in ("test_a", "test_b")]
