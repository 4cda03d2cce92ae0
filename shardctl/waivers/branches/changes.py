"""What changed between versions of waives.txt, by meaning: order and spelling do not count."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.files import split_lines
from shardctl.suite.grammar import BadLine, Entry
from shardctl.suite.ids import containers
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.file import parse_waiver, until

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


Changes = Mapping[Key, Change]
#: A removed waiver's test stays waived; or a test that both sides waive ends up without a waiver.
HIDDEN, UNCOVERED = "hidden-unwaive", "lost-waiver"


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
        texts = [
            f"{e.marker} ({self.bugs.label(e)})" + (f" until {until(e)}" if until(e) else "") for e in entries
        ]
        return " and ".join(texts) or "not waived"


def _covers(wide: Key, key: Key) -> bool:
    return wide[0] in (None, key[0]) or (key[0] is None and wide[1] != key[1])


def crossings(versions: Versions, own: Changes, others: Changes) -> Iterator[tuple[str, Key, Key]]:
    """Each removal of one side that a change to another waiver, on the other side, would turn upside down."""

    def same_bug(one: Change, other: Change) -> bool:
        bug = versions.bugs.of(one.entry)
        return bool(bug and bug.same(versions.bugs.of(other.entry)))

    by_name: dict[str, list[Key]] = {}
    for key in others:
        if key not in own:  # a change that both sides make is nobody's surprise
            by_name.setdefault(key[1], []).append(key)
    for key, removal in own.items():
        if removal.new:
            continue
        for wide in (
            wide for scope in containers(key[1]) for wide in by_name.get(scope, ()) if _covers(wide, key)
        ):
            if not others[wide].old:
                yield HIDDEN, key, wide
            elif not others[wide].new and key not in others and same_bug(removal, others[wide]):
                yield UNCOVERED, key, wide
        if (
            key in others and not others[key].new
        ):  # they removed it too, but perhaps only to narrow or move it
            inner = key[1].partition("::")[2]
            for other in sorted((k for keys in by_name.values() for k in keys if not others[k].old), key=str):
                related = key[1] in containers(other[1]) or (inner and other[1].partition("::")[2] == inner)
                if related and same_bug(removal, others[other]):
                    yield HIDDEN, key, other
