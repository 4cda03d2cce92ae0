"""The waivers of tests that run inside a mapped entry, such as `unittest/dir`."""

from collections.abc import Collection, Iterable

from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers
from shardctl.suite.mapped_entries import MappedEntries, as_listed, inner_name
from shardctl.waivers.matching import Waivers


class InnerWaivers:
    def __init__(self, waivers: Waivers) -> None:
        self._project = waivers.project
        #: As the keys of `Waivers.by_name`.
        self.waived_names: list[str] = []
        #: By the name that the entry's own pytest knows. Each list has the winner first.
        self.by_name: dict[str, list[Entry]] = {}
        for name, rivals in waivers.by_name.items():
            if inner := inner_name(waivers.project, name):
                self.waived_names.append(name)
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

    def entries_around(self, tests: Iterable[str]) -> dict[str, list[str]]:
        """For each waived name that runs inside some of these tests, those tests."""
        entries = MappedEntries(self._project, tests)
        return {name: around for name in self.waived_names if (around := entries.around(name))}

    def by_spelling(self, names: Iterable[str]) -> dict[str, str]:
        """Waived names by how a conftest's file spells them."""
        return {as_listed(self._project, name) or name: name for name in names}
