"""`shardctl waivers check --fix`."""

from support import WAIVES


def test_fix_keeps_comments_with_their_entries(project):
    project.tests("t.py", "test_a", "test_b", "test_c")
    untidy = [
        "# heading",
        "t.py::test_c SKIP (3)",
        "# about b",
        "t.py::test_b TIMEOUT (9) SKIP (2) # b",
        "# again",
        "t.py::test_c SKIP (#3)",
        "",
    ]
    project.write(WAIVES, "\r\n".join(untidy).encode())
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
