"""The tests that no stage lists, because they run inside a mapped entry such as `unittest/dir`."""

from collections.abc import Collection, Iterable

from shardctl.config.project import Project
from shardctl.suite.mapped_entries import MappedEntries


def entries_among(project: Project, tests: Iterable[str]) -> MappedEntries:
    """A test that pytest collects under an entry's own spelling starts no pytest, so nothing is inside it."""
    return MappedEntries(project, (name for name in tests if not project.is_mapped(name)))


def names_inside(
    project: Project, tests: Iterable[str], inner_names: Collection[str]
) -> dict[str, list[str]]:
    """For each of the tests that is a mapped entry, those of the names that run inside it."""
    if not inner_names:
        return {}
    entries = entries_among(project, tests)
    inside: dict[str, list[str]] = {}
    for inner in inner_names:
        for test in entries.around(inner):
            inside.setdefault(test, []).append(inner)
    return inside
