"""The tests that no stage lists, because they run inside a mapped entry such as `unittest/dir`."""

from collections.abc import Collection, Iterable

from shardctl.config.project import Project
from shardctl.suite.grammar import Entry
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


def why_never_applied(project: Project, waiver: Entry) -> str | None:
    """Of a waiver inside a mapped entry. None if it may reach that entry's pytest."""
    settings = project.settings.pytest
    if settings.waives_option or not settings.list_option:
        return None
    return (
        f"{waiver.test} runs inside a mapped entry, where its waiver never applies. "
        "Set pytest.waives-file-option, or waive the whole entry"
    )
