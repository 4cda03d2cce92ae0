"""What changed between versions of waives.txt, by meaning: order and spelling do not count."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from shardctl.files import split_lines
from shardctl.ids import containers
from shardctl.project import Project
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.file import parse_waiver
from shardctl.waivers.grammar import BadLine, Entry

#: A waiver's platform, and the name of what it covers.
Key = tuple[str | None, str]
#: The lines of one version.
Version = frozenset[str]


class Change(NamedTuple):
    """A key's waivers: none or one, unless the file has duplicates."""

    old: list[Entry]
    new: list[Entry]

    @property
    def entry(self) -> Entry:
        return (self.new or self.old)[0]

    @property
    def verb(self) -> str:
        return "changed" if self.old and self.new else "added" if self.new else "removed"


class Versions:
    """Reads many versions of one file. Each distinct line is parsed once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.bugs = Bugs(project)
        #: Why a line is unreadable.
        self.bad: dict[str, str] = {}
        self._seen: set[str] = set()
        self._key_of: dict[str, Key] = {}
        self._entries: dict[Key, list[Entry]] = {}

    def key(self, entry: Entry) -> Key:
        return entry.platform, self._project.test_name(entry.test)

    def read(self, text: str | Iterable[str]) -> Version:
        version = frozenset(split_lines(text) if isinstance(text, str) else text)
        for line in sorted(version - self._seen):
            self._seen.add(line)
            try:
                if entry := parse_waiver(line):
                    self._key_of[line] = self.key(entry)
                    self._entries.setdefault(self.key(entry), []).append(entry)
            except BadLine as error:
                self.bad[line] = str(error)
        return version

    def held(self, version: Version, key: Key) -> list[Entry]:
        return [entry for entry in self._entries.get(key, ()) if entry.raw in version]

    def same(self, some: list[Entry], others: list[Entry]) -> bool:
        pairs = ((some, others), (others, some))
        return all(
            any(self.bugs.agree(one, other) for other in right) for left, right in pairs for one in left
        )

    def touched(self, before: Version, after: Version) -> list[Key]:
        """The keys whose lines differ in any way."""
        keys = {self._key_of[line] for line in before ^ after if line in self._key_of}
        return sorted(keys, key=lambda key: (key[1], key[0] or ""))

    def changes(self, before: Version, after: Version) -> dict[Key, Change]:
        found = {
            key: Change(self.held(before, key), self.held(after, key)) for key in self.touched(before, after)
        }
        return {key: change for key, change in found.items() if not self.same(*change)}

    def terms(self, entries: list[Entry]) -> str:
        return " and ".join(f"{entry.marker} ({self.bugs.label(entry)})" for entry in entries) or "not waived"


class Additions:
    """The waivers that one side adds, to look up by the tests that they would keep waived."""

    def __init__(self, changes: Mapping[Key, Change]) -> None:
        self._platforms: dict[str, list[str | None]] = {}
        for (platform, name), change in changes.items():
            if not change.old:
                self._platforms.setdefault(name, []).append(platform)

    def hiding(self, changes: Mapping[Key, Change]) -> Iterator[tuple[Key, Key]]:
        """Each removal among the other side's changes, with an added waiver that covers its test."""
        for key, change in changes.items() if self._platforms else ():
            for scope in () if change.new else containers(key[1]):
                for platform in self._platforms.get(scope, ()):
                    covers = platform in (None, key[0]) or (key[0] is None and scope != key[1])
                    # A side that adds the wider waiver itself has only reworded its own.
                    if covers and (platform, scope) not in changes:
                        yield key, (platform, scope)
