"""The waivers of tests that no stage lists, because they run inside a mapped entry such as `unittest/dir`."""

from collections.abc import Collection, Iterable

from shardctl.config.project import Project
from shardctl.suite.entries import MappedEntries, inner_name
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers
from shardctl.waivers.matching import Waivers


class InnerWaivers:
    def __init__(self, waivers: Waivers) -> None:
        #: By the name that the entry's own pytest knows. Each list has the winner first.
        self.by_name: dict[str, list[Entry]] = {}
        for name, rivals in waivers.by_name.items():
            if inner := inner_name(waivers.project, name):
                self.by_name.setdefault(inner, []).extend(rivals)

    def applying(self, inner: str, tags: Collection[str]) -> list[Entry]:
        """The waivers of this very name, for a shard with these tags."""
        return [waiver for waiver in self.by_name.get(inner, ()) if waiver.applies_on(tags)]

    def find(self, inner: str, tags: Collection[str]) -> Entry | None:
        """The waiver that wins for an inner test."""
        for scope in containers(inner):
            if waivers := self.applying(scope, tags):
                return waivers[0]
        return None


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
