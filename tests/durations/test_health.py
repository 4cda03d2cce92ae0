SOURCE = """
    import pytest
    def test_a(): pass
    @pytest.mark.parametrize("x", [repr(object())])
    def test_b(x): pass
"""


def test_check(project):
    project.write("app/test_a.py", SOURCE)
    project.write(".test_durations", {"test_a.py::test_a": 1})
    lines = project("durations", "check", "--fail-under", 50, code=1).lines
    assert lines[:3] == [
        ".test_durations: 0 of 2 tests match (0.0%)",
        "1 dead key: test_a.py::test_a",
        "likely prefix mismatch: its keys lack the prefix app/",
    ]
    assert lines[3].startswith("ids that look unstable: app/test_a.py::test_b[")
