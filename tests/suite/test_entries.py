"""Which tests run inside a mapped entry."""

import pytest

from shardctl.config.project import Project
from shardctl.suite.mapped_entries import MappedEntries

RULE = 'entries: [{prefix: unittest/, id: "test_unit.py::test_entry[{entry}]"}]'


@pytest.mark.parametrize(
    ("name", "entry", "is_inside"),
    [
        ("unittest/dir/test_x.py::test_a", "unittest/dir", True),
        ("unittest/dir/test_x.py::test_a[a b]", "unittest/dir/", True),
        ("unittest/dir/test_x.py", 'unittest/dir/test_x.py -m "not (a or b)"', True),
        ("unittest/dir/test_x.py", "unittest/dir/test_x.py::test_a", True),
        ("unittest/dir/test_x.py", "unittest/other unittest/dir", True),
        ("unittest/dir/test_x.py", "unittest/dir/test_x.py::test_a[it's]", True),
        ("unittest/dir", "unittest/dir", False),
        ("unittest/dir2/test_x.py", "unittest/dir", False),
        ("unittest/dir/test_x.py -k a", "unittest/dir", False),
        ("unittest/dir/sub/test_x.py", "unittest/dir --ignore unittest/dir/sub", False),
        ("unittest/dir/test_x.py", "unittest/other -k unittest/dir", False),
        ("plain/test_x.py::test_a", "plain", False),
    ],
)
def test_what_runs_inside_an_entry_in_either_spelling(project, name, entry, is_inside):
    project.write("shardctl.yaml", RULE)
    opened = Project(project.root)
    for given in (entry, opened.test_name(entry)):
        for asked in (name, opened.test_name(name)):
            assert MappedEntries(opened, [given]).around(asked) == [given] * is_inside
