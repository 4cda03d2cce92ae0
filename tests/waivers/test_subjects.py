"""The ways to tell `waive` and `unwaive` which tests are meant."""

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
