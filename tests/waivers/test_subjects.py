"""The ways to tell `waive` and `unwaive` which tests are meant."""

import pytest
from support import WAIVES

CLASS_WITH_A_FAILURE = """
class TestA:
    def test_bad(self): assert 0
    def test_ok(self): pass
"""


def test_failures_from_junit(project):
    project.write("sub/test_f.py", CLASS_WITH_A_FAILURE)
    project.pytest("sub", "--junitxml=r.xml", code=1)
    assert project("waive", 1, "--junit", "r.xml").lines == ["+ sub/test_f.py::TestA::test_bad SKIP (1)"]


def test_an_id_typed_in_another_folder(suite):
    suite.write("sub/test_f.py", CLASS_WITH_A_FAILURE)
    waived = suite("waive", 1, "test_f.py::TestA::test_ok", cwd="sub")
    assert waived.lines == ["+ sub/test_f.py::TestA::test_ok SKIP (1)"]


def test_ids_from_stdin(suite):
    suite("waive", 2, stdin="t.py::test_a\r\n\r\nt.py::test_b\r\n")
    unwaived = suite.run("shardctl", "unwaive", 2, stdin="t.py::test_a\n")  # through a real pipe
    assert unwaived.lines == ["- t.py::test_a SKIP (2)"]
    assert "no test was given" in suite.refused("unwaive", 2, "-", stdin="")


def test_unwaive_reads_a_pipe_to_its_end(project):
    project.write(WAIVES, "t.py::a SKIP (1)\nt.py::b SKIP (1)\nt.py::c SKIP (1)\n")

    from_empty_pipe = project.bash("true | shardctl unwaive 1", code=2)
    assert "--all" in from_empty_pipe.err

    from_slow_pipe = project.bash("(sleep 2.5; echo t.py::a) | shardctl unwaive 1")
    assert from_slow_pipe.out == "- t.py::a SKIP (1)\n"

    waivers_left = 2
    assert len(project.bash("shardctl unwaive 1 -n </dev/null").lines) == waivers_left
    assert len(project.bash("true | shardctl unwaive 1 --all").lines) == waivers_left


def test_comments_on_stdin_are_no_ids(suite):
    piped = (
        "\ufeff# failed last night\r\n  # t.py::test_z\r\nt.py::test_a\t# twice\r\nt.py::test_b[a # b]\r\n"
    )
    assert suite("waive", 1, "-", stdin=piped).lines == [
        "+ t.py::test_a SKIP (1)",
        "+ t.py::test_b[a # b] SKIP (1)",
    ]
    assert "--all" in suite.refused("unwaive", 1, "-", stdin="# nothing passed\n")
    assert len(suite("unwaive", 1, "-", stdin=piped).lines) == 2


@pytest.mark.parametrize("test", ["t.py::test_a[] # []", "t.py::test_a[[]", "cases.yaml::issue #7"])
def test_an_id_on_stdin_that_looks_like_more_stays_whole(suite, test):
    suite.write("cases.yaml", "")
    suite("waive", 1, "-", stdin=test)
    assert [waiver["test"] for waiver in suite("waivers", "list", "--format=json").json] == [test]


def test_shardctls_own_lists_can_be_piped(project):
    project.tests("test_a.py", "test_a", "test_b")
    project("collect", "-o", "all.txt")
    project("waive", 1, "--platform", "H100", stdin=project.read("all.txt"))
    waived = project("waivers", "list").out
    assert waived == "full:H100/test_a.py::test_a SKIP (1)\nfull:H100/test_a.py::test_b SKIP (1)\n"
    project("unwaive", 1, "-", stdin=waived)
    assert project.read(WAIVES) == ""


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import nope", "sub/test_bad.py: ModuleNotFoundError: No module named 'nope'"),
        ("def f(:", "sub/test_bad.py: SyntaxError: "),
        (
            "import pytest\nclass TestC:\n  @pytest.mark.parametrize('y', [1])\n  def test_c(self): pass",
            "function uses no argument 'y'",
        ),
    ],
)
def test_a_collection_error_in_junit_is_named(project, source, cause):
    project.write("sub/pytest.ini", "")
    project.write("sub/test_bad.py", source)
    project.write("sub/test_f.py", CLASS_WITH_A_FAILURE)
    project.pytest("sub", "--junitxml=r.xml", "--continue-on-collection-errors", code=1)

    refusal = project.refused("waive", 1, "--junit", "r.xml")
    assert cause in refusal
    assert refusal.endswith("add them to this command: sub/test_bad.py\n")

    assert project("waive", 1, "--junit", "r.xml", "sub/test_bad.py").lines == [
        "+ sub/test_bad.py SKIP (1)",
        "+ sub/test_f.py::TestA::test_bad SKIP (1)",
    ]
    assert "nothing to change" in project("waive", 1, "--junit", "r.xml").err


def test_a_broken_conftest_in_junit_is_named(project):
    project.write("sub/conftest.py", "raise RuntimeError('no driver')")
    project.pytest("--junitxml=r.xml", code=2)
    assert "could not collect sub: RuntimeError: no driver" in project.refused("waive", 1, "--junit", "r.xml")
