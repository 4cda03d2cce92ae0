"""What changed between versions of waives.txt, by meaning: order and spelling do not count.

A waiver's *key* says what it covers: a test, and perhaps a platform. Its *terms* say how: the marker, the bug
and the until date. A key has *changed* between two versions if its terms differ:

    before                  after
    t.py::a SKIP (1)        t.py::a SKIP (#1) # slow        touched, but not changed
    t.py::b SKIP (1)        t.py::b XFAIL (1)               changed
    t.py::c SKIP (1)                                        removed
                            full:H100/t.py::c SKIP (1)      added: another platform makes another key
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.enums import StrEnum
from shardctl.suite.grammar import BadLine, Entry
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.file import parse_waiver, until

NOT_WAIVED = "not waived"

#: The lines of one version of the file.
Version = frozenset[str]


class WaiverKey(NamedTuple):
    """What a waiver covers, and so what identifies it from one version to the next."""

    #: None for every platform.
    platform: str | None
    #: The name that the test, class, file or folder is collected under.
    name: str


class Action(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"


class Change(NamedTuple):
    """A key's waivers before and after. Each list has one or none, unless the file has duplicates."""

    old: list[Entry]
    new: list[Entry]

    @property
    def action(self) -> Action:
        if not self.new:
            return Action.REMOVED
        if not self.old:
            return Action.ADDED
        return Action.CHANGED

    @property
    def entry(self) -> Entry:
        """The waiver to name in a message: the new one, or else the one that was removed."""
        if self.new:
            return self.new[0]
        return self.old[0]

    def reversed(self) -> "Change":
        return Change(old=self.new, new=self.old)


ChangesByKey = Mapping[WaiverKey, Change]


class Versions:
    """Reads and compares many versions of one file.

    Hundreds of branches may each hold thousands of waivers, nearly all of them the same. So a version is just
    a set of lines, and this class remembers what each distinct line means. To compare two versions, it looks
    only at the lines that one of them lacks. Every version must therefore come from this object's `read`.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self.bugs = Bugs(project)
        self._seen_lines: set[str] = set()
        self._unreadable_lines: set[str] = set()
        self._key_of_line: dict[str, WaiverKey] = {}
        #: Each key's waivers, in all versions together.
        self._waivers_of_key: dict[WaiverKey, list[Entry]] = {}

    def key(self, waiver: Entry) -> WaiverKey:
        return WaiverKey(waiver.platform, self._project.test_name(waiver.test))

    def key_of_line(self, line: str) -> WaiverKey:
        """For a waiver's line in a version that has been read."""
        return self._key_of_line[line]

    def read(self, lines: Iterable[str]) -> Version:
        version = frozenset(lines)
        for line in sorted(version - self._seen_lines):
            self._learn(line)
        return version

    def _learn(self, line: str) -> None:
        self._seen_lines.add(line)
        try:
            waiver = parse_waiver(line)
        except BadLine:
            self._unreadable_lines.add(line)
            return
        if waiver:
            key = self.key(waiver)
            self._key_of_line[line] = key
            self._waivers_of_key.setdefault(key, []).append(waiver)

    def unreadable_lines(self, version: Version) -> frozenset[str]:
        return version & self._unreadable_lines

    def waivers(self, version: Version, key: WaiverKey) -> list[Entry]:
        """The waivers that one version has for a key."""
        return [waiver for waiver in self._waivers_of_key.get(key, ()) if waiver.raw in version]

    def same_terms(self, some: list[Entry], others: list[Entry]) -> bool:
        """Whether two lists of a key's waivers say the same. Two empty lists do."""
        return self._all_agree_with_one_of(some, others) and self._all_agree_with_one_of(others, some)

    def _all_agree_with_one_of(self, waivers: list[Entry], others: list[Entry]) -> bool:
        return all(any(self.bugs.agree(waiver, other) for other in others) for waiver in waivers)

    def has_terms(self, version: Version, key: WaiverKey, waivers: list[Entry]) -> bool:
        """Whether a version says about a key what these waivers say."""
        return self.same_terms(self.waivers(version, key), waivers)

    def touched(self, before: Version, after: Version) -> list[WaiverKey]:
        """The keys whose lines differ in any way, even if only in spelling, ordered by name."""
        keys = {self._key_of_line[line] for line in before ^ after if line in self._key_of_line}
        return sorted(keys, key=lambda key: (key.name, key.platform or ""))

    def changes(self, before: Version, after: Version) -> dict[WaiverKey, Change]:
        """The keys whose terms differ, ordered by name."""
        changes = {}
        for key in self.touched(before, after):
            old = self.waivers(before, key)
            new = self.waivers(after, key)
            if not self.same_terms(old, new):
                changes[key] = Change(old, new)
        return changes

    def describe_terms(self, waivers: list[Entry]) -> str:
        """Such as `SKIP (12) until 2030-01-31`."""
        if not waivers:
            return NOT_WAIVED
        descriptions = []
        for waiver in waivers:
            description = f"{waiver.marker} ({self.bugs.label(waiver)})"
            if last_day := until(waiver):
                description += f" until {last_day}"
            descriptions.append(description)
        return " and ".join(descriptions)
