"""`shardctl waivers diff`."""


def test_each_change_is_ported_to_the_side_that_lacks_it(project):
    project.commit(waives="t.py::b SKIP (1)\nt.py::d SKIP (1)\n")
    project.branch("old", "t.py::a SKIP (2)\nt.py::b SKIP (1)\nt.py::d SKIP (1)\n")
    project.commit(waives="t.py::c SKIP (3)\nt.py::d SKIP (1)\n")
    assert project("waivers", "diff", "old", "main").lines == [
        "port to main: t.py::a SKIP (2), added on old",
        "port to old: t.py::b SKIP (1), removed on main",
        "port to old: t.py::c SKIP (3), added on main",
    ]
