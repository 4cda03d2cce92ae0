"""Which waiver applies to a test.

A waiver covers the test that it names, and all inside it: a function's cases, a class, a file or a folder.
It applies only on its platform, if it has one. Of several that apply, the narrowest wins. Among those for
one name, a waiver with a platform beats one without, and then the order of `Marker` decides.
A marker in a test list wins over the file's waiver only if it is narrower.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import TypedDict

from shardctl.config.project import Project, once_per_project
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers, function_of, narrowness
from shardctl.suite.mapped_entries import as_listed, without_slash
from shardctl.suite.tests import Test
from shardctl.waivers.bugs import Bugs
from shardctl.waivers.file import WaivesFile, until


def platform_covers(wide: str | None, narrow: str | None) -> bool:
    """Whether a waiver for `wide` applies wherever one for `narrow` does. None stands for all platforms."""
    return wide is None or wide == narrow


def platforms_meet(one: str | None, other: str | None) -> bool:
    """Whether two waivers' platforms have a machine in common. None stands for all platforms."""
    return one is None or other is None or one == other


class DescribedWaiver(TypedDict):
    """A waiver as every JSON output, and the Python API, shows it."""

    test: str
    platform: str | None
    marker: str
    bug: str | None
    reason: str
    until: str | None
    line: int


class Waivers:
    """Waivers by the name of what they cover."""

    def __init__(self, project: Project, entries: Iterable[Entry]) -> None:
        self.project = project
        self.bugs = Bugs(project)
        self.entries = list(entries)
        #: Each list has the winner first.
        self.by_name: dict[str, list[Entry]] = {}
        for entry in self.entries:
            self.by_name.setdefault(self.name_of(entry), []).append(entry)
        for rivals in self.by_name.values():
            if len(rivals) > 1:
                rivals.sort(key=lambda waiver: waiver.precedence)
        #: What covers each function. It may have thousands of cases, which all share the answer.
        self._by_function: dict[str, list[Entry]] = {}
        #: How the name of a mapped entry ends if its list has a slash after it.
        self._slashed_ends = tuple("/" + rule.id.partition("{entry}")[2] for rule in project.settings.entries)

    def name_of(self, waiver: Entry) -> str:
        """The name of what a waiver covers, which may differ from how its line spells it."""
        return self.project.test_name(without_slash(self.project, waiver.test))

    def covering(self, name: str) -> list[Entry]:
        """The waivers of any platform that cover a name, the most specific first."""
        if name.endswith(self._slashed_ends) and (entry := as_listed(self.project, name)):
            name = self.project.test_name(without_slash(self.project, entry))
        function = function_of(name)
        if function not in self._by_function:
            self._by_function[function] = self._in_containers_of(function)
        if name != function and name in self.by_name:
            return self.by_name[name] + self._by_function[function]
        return self._by_function[function]

    def _in_containers_of(self, name: str) -> list[Entry]:
        waivers: list[Entry] = []
        for container in containers(name):
            waivers += self.by_name.get(container, ())
        return waivers

    def find(self, name: str, platforms: Collection[str]) -> Entry | None:
        """The waiver that wins for a name, on a machine with these platform tags."""
        for waiver in self.covering(name):
            if waiver.applies_on(platforms):
                return waiver
        return None

    def winner(self, in_file: Entry | None, listed: Entry | None) -> Entry | None:
        """Of a test's waiver in the file and its entry in a test list, the one that waives it."""
        if listed is None or listed.marker is None:
            return in_file
        if in_file and narrowness(self.name_of(in_file)) >= narrowness(self.name_of(listed)):
            return in_file
        return listed

    def of_test(self, test: Test, platforms: Collection[str]) -> Entry | None:
        """The test's waiver, be that in the file or in a test list."""
        in_file = self.find(test.name, platforms) if self.entries else None
        return self.winner(in_file, test.entry)

    def behind(self, waiver: Entry) -> Iterator[Entry]:
        """The waivers that would apply, on some platform of this one, if it were not there."""
        name = self.name_of(waiver)
        for other in self.covering(name):
            if not platforms_meet(waiver.platform, other.platform):
                continue
            covers_more_tests = self.name_of(other) != name
            covers_more_platforms = waiver.platform and not other.platform
            if covers_more_tests or covers_more_platforms:
                yield other

    def made_needless_by(self, waiver: Entry) -> Entry | None:
        """A wider waiver that says the same, with nothing else in between on any platform."""
        for other in self.behind(waiver):
            if not self.bugs.agree(waiver, other):
                return None
            if platform_covers(other.platform, waiver.platform):
                return other
        return None

    def describe(self, waiver: Entry) -> DescribedWaiver:
        bug = self.bugs.of(waiver)
        return {
            "test": waiver.test,
            "platform": waiver.platform,
            "marker": str(waiver.marker),
            "bug": bug.text if bug else None,
            "reason": waiver.reason,
            "until": until(waiver),
            "line": waiver.line,
        }


@once_per_project
def waivers_of(project: Project) -> Waivers:
    """The waivers in the project's file."""
    return Waivers(project, WaivesFile.of(project).waivers)
