"""Which waiver applies to a test."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from shardctl.config.project import Project, once_per_project
from shardctl.suite.grammar import Entry, Marker
from shardctl.suite.ids import containers, function_of
from shardctl.suite.tests import Test
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.file import WaivesFile, until


def applies(entry: Entry, platforms: Collection[str]) -> bool:
    return entry.platform is None or entry.platform in platforms


def platforms_meet(one: str | None, other: str | None) -> bool:
    return one is None or other is None or one == other


class Waivers:
    """Waivers by the name of what they cover."""

    def __init__(self, project: Project, entries: Iterable[Entry]) -> None:
        self.project = project
        self.bugs = Bugs(project)
        self.entries = list(entries)
        self.by_name: dict[str, list[Entry]] = {}
        for entry in self.entries:
            self.by_name.setdefault(project.test_name(entry.test), []).append(entry)
        for rivals in self.by_name.values():
            if len(rivals) > 1:
                rivals.sort(
                    key=lambda entry: (entry.platform is None, list(Marker).index(Marker(str(entry.marker))))
                )
        self._wider: dict[str, list[Entry]] = {}

    def covering(self, name: str) -> list[Entry]:
        """The waivers of any platform that cover a name, the most specific first."""
        function = function_of(name)
        if function not in self._wider:  # a function's cases all share the answer
            self._wider[function] = [e for scope in containers(function) for e in self.by_name.get(scope, ())]
        if function != name and name in self.by_name:
            return self.by_name[name] + self._wider[function]
        return self._wider[function]

    def find(self, name: str, platforms: Collection[str]) -> Entry | None:
        for entry in self.covering(name):
            if applies(entry, platforms):
                return entry
        return None

    def of_test(self, test: Test, platforms: Collection[str]) -> Entry | None:
        """The test's waiver or, failing that, its entry in a test list, if that bears a marker."""
        if self.entries and (waiver := self.find(test.name, platforms)):
            return waiver
        if test.entry and test.entry.marker:
            return test.entry
        return None

    def behind(self, waiver: Entry) -> Iterator[Entry]:
        """The waivers that would apply, on some platform of this one, if it were not there."""
        name = self.project.test_name(waiver.test)
        for other in self.covering(name):
            same_scope = self.project.test_name(other.test) == name
            narrower_or_equal = same_scope and (other.platform or not waiver.platform)
            if platforms_meet(waiver.platform, other.platform) and not narrower_or_equal:
                yield other

    def made_needless_by(self, waiver: Entry) -> Entry | None:
        """A wider waiver that says the same, with nothing else in between on any platform."""
        for other in self.behind(waiver):
            if not self.bugs.agree(waiver, other):
                return None
            if other.platform in (None, waiver.platform):
                return other
        return None

    def describe(self, waiver: Entry) -> dict[str, Any]:
        """A waiver as every JSON output shows it."""
        bug = self.bugs.of(waiver)
        return {
            "test": waiver.test,
            "platform": waiver.platform,
            "marker": waiver.marker,
            "bug": bug.text if bug else None,
            "reason": waiver.reason,
            "until": until(waiver),
            "line": waiver.line,
        }


@once_per_project
def waivers_of(project: Project) -> Waivers:
    """Those in the project's file."""
    return Waivers(project, WaivesFile.of(project).waivers)
