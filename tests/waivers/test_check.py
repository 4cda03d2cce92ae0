"""`shardctl waivers check`."""

import pytest
from support import WAIVES


def test_every_problem_is_reported_at_once(project, monkeypatch):
    project.tests("t.py", *(f"test_{name}" for name in "abcdefgh"))
    project.tests("u.py", "test_a")
    project.write("shardctl.yaml", "platforms: {H100: , sm90: }")
    problem_by_line = {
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
    project.write(WAIVES, "\n".join(problem_by_line))
    expected = [(number, cause) for number, cause in enumerate(problem_by_line.values(), 1) if cause]

    found = project("waivers", "check", code=1).lines
    for line, (number, cause) in zip(found, expected, strict=True):
        assert line.startswith(f"{WAIVES}:{number}: ")
        assert cause in line

    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    annotation = f"::error file={WAIVES},line=11::conflict marker; finish the merge"
    assert annotation in project("waivers", "check", code=1).lines
    assert len(project("waivers", "check", "--format", "json", code=1).json) == len(expected)


def test_a_file_sorted_by_its_bytes_passes(project):
    """Such a sorter moves comments, leading spaces and the byte-order mark about."""
    project.tests("t.py", "test_a", "test_B", "test_\xe9")
    lines = ["t.py::test_\xe9 SKIP (1)", "# c", "\ufefft.py::test_a SKIP (1)", " t.py::test_B SKIP (1)"]
    project.write(WAIVES, b"\n".join(sorted(line.encode() for line in lines)))
    project("waivers", "check")


def test_rules_can_be_relaxed(project):
    project.tests("t.py", "test_a", "test_B")
    unsorted_and_without_bugs = "t.py::test_a SKIP\nt.py::test_B SKIP (slow)\n"
    project.write(WAIVES, unsorted_and_without_bugs)
    project.write("shardctl.yaml", "waivers: {require-bug: false, require-order: false}")
    project("waivers", "check")


def test_only_collect_imports_and_finds_renamed_cases(project):
    project.write(
        "test_a.py",
        """
        import pytest
        open('imported', 'w').close()
        @pytest.mark.parametrize('x', ['x-1'])
        def test_a(x): pass
        """,
    )
    project.write("test_gpu.py", "import pytest\npytest.importorskip('gpu')\ndef test_g(): pass")
    project.tests("test_slow.py", "test_slow")
    project.write("pytest.ini", "[pytest]\naddopts = -k 'not slow'")
    project.write(
        WAIVES,
        """
        test_a.py::test_a[x] SKIP (1)
        test_gpu.py::test_g[1] SKIP (1)
        test_slow.py::test_slow SKIP (1)
        """,
    )

    project("waivers", "check")
    assert not (project / "imported").exists()

    (only_problem,) = project("waivers", "check", "--collect", code=1).lines
    assert only_problem.endswith("Nearest: test_a.py::test_a[x-1]")


@pytest.mark.parametrize(
    "args", [(), ("sub/ci/waives.txt",), ("--waives-file", "sub/ci/waives.txt"), ("--staged",)]
)
def test_a_project_in_a_subfolder_is_checked_by_its_own_settings(project, args):
    project.write("sub/shardctl.yaml", "rootdir: tests\nwaivers: {file: ci/waives.txt}")
    project.tests("sub/tests/test_a.py", "test_a")
    project.write("sub/ci/waives.txt", "test_a.py::test_a SKIP (1)\ntest_a.py::test_b SKIP (1)\n")
    project.commit()
    (only_problem,) = project("waivers", "check", *args, code=1).lines
    assert only_problem.startswith("sub/ci/waives.txt:2: ")


def test_in_pre_commits_own_environment_the_projects_plugins_are_unknown(project, tmp_path, monkeypatch):
    (tmp_path / ".install_state_v2").touch()
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    project.write("cases.yaml", "")
    project.write(WAIVES, "cases.yaml SKIP (1)\n")
    project("waivers", "check")
    assert "language: system" in project.refused("waivers", "check", "--collect")
