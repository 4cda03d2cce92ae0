"""The ways to tell `waive` and `unwaive` which tests are meant."""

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
