"""`unwaive` with its tests on standard input."""

from support import WAIVES


def test_unwaive_reads_a_pipe_to_its_end(project):
    project.write(WAIVES, "t.py::a SKIP (1)\nt.py::b SKIP (1)\nt.py::c SKIP (1)\n")

    from_empty_pipe = project.bash("true | shardctl unwaive 1", code=2)
    assert "--all" in from_empty_pipe.err

    from_slow_pipe = project.bash("(sleep 2.5; echo t.py::a) | shardctl unwaive 1")
    assert from_slow_pipe.out == "- t.py::a SKIP (1)\n"

    waivers_left = 2
    assert len(project.bash("shardctl unwaive 1 -n </dev/null").lines) == waivers_left
    assert len(project.bash("true | shardctl unwaive 1 --all").lines) == waivers_left
