"""`shardctl waivers list`."""

from support import WAIVES


def test_dates_as_people_write_them(project):
    project.write(WAIVES, "a.py::t SKIP (1) # until = 2020-01-05\nb.py::t SKIP (2, until=2020-01-06)\n")
    listed = project("waivers", "list", "--format", "json").json
    assert [waiver["until"] for waiver in listed] == ["2020-01-05", "2020-01-06"]


def test_output_is_utf_8_in_any_locale(project):
    project.write(WAIVES, "b.py::t[\u6a21] SKIP (2)\n")
    listed = project.run("shardctl", "waivers", "list", env={"PYTHONIOENCODING": "cp1252"})
    assert "\u6a21" in listed.out
