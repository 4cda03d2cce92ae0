"""From a test, a bug or a waiver to the shards that run it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from shardctl.config.settings import Stage
from shardctl.errors import ShardctlError, nearest
from shardctl.stages.table import StageTable
from shardctl.suite.entries import wanted_entries
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers
from shardctl.suite.naming import named_from_root
from shardctl.waivers.matching import Waivers, waivers_of


class Place(NamedTuple):
    test: str
    stage: str
    shard: str
    #: None if the durations lack the test.
    seconds: float | None
    #: The waiver that applies in this shard.
    waiver: Entry | None


class Locator:
    """Splits only the stages that hold what is asked for."""

    def __init__(self, table: StageTable) -> None:
        self.table = table.require_stages()
        self.notes: list[str] = []

    def _names(self, pieces: Collection[str] = ()) -> dict[str, list[str]]:
        """Each stage's tests: at least those whose name holds one of these pieces, in any letter case."""
        project = self.table.project
        # An entry that is mapped, or that lacks parameters, may stand for a name that it does not spell.
        needles = {piece.lower() for piece in (*pieces, "\\", *(r.prefix for r in project.settings.entries))}
        search = re.compile("|".join(map(re.escape, needles))).search

        def may_matter(line: str) -> bool:
            return "[" not in line or bool(search(line.lower()))

        names = {}
        for stage in self.table.stages:
            listing = self.table.test_list(stage, may_matter if 0 < len(pieces) < 50 else None)
            listed = list(wanted_entries(project, listing, [*stage.platforms, stage.name])) if listing else []
            if not listing or listing.printed or any(map(source_tree(project).is_wide, listed)):
                listed = [test.name for test in self.table.split(stage).suite.tests]
            names[stage.name] = listed
        return names

    def _places(self, stage: Stage, keep: Callable[[str, frozenset[str]], bool]) -> Iterator[Place]:
        split = self.table.split(stage)
        self.notes += [f"{stage.name}: {note}" for note in split.notes]
        for group, shard in enumerate(stage.shards, 1):
            tags = split.options.destination.tags(group)
            for index in split.running(group):
                if keep(name := split.suite.tests[index].name, tags):
                    seconds = None if index in split.guessed else split.seconds[index]
                    yield Place(
                        name,
                        stage.name,
                        shard,
                        seconds,
                        self.table.waivers.of_test(split.suite.tests[index], tags),
                    )

    def of_test(self, query: str) -> list[Place]:
        """By its id; failing that, by a function, class, file or folder; failing that, by a fragment."""
        project, lower = self.table.project, query.lower()
        name = project.test_name(named_from_root(project, query) if "/" in query or ".py" in query else query)
        near = {
            stage: [test for test in names if name in test or lower in test.lower()]
            for stage, names in self._names([name, query]).items()
        }
        every = {test for tests in near.values() for test in tests}
        found = (every & {name}) or {test for test in every if name in containers(test)} or every
        stages = [stage for stage in self.table.stages if query and not found.isdisjoint(near[stage.name])]
        places = [place for stage in stages for place in self._places(stage, lambda test, _: test in found)]
        if not places:
            known = (test for names in self._names().values() for test in names)
            raise ShardctlError(f"no stage runs a test like '{query}'.{nearest(name, known)}")
        return places

    def of_waivers(self, entries: Sequence[Entry]) -> list[Place]:
        """Where these waivers' tests run, on the waivers' platforms."""
        waivers, anywhere = Waivers(self.table.project, entries), {None, *self.table.machine_tags()}

        def covered(name: str, tags: Collection[str]) -> bool:
            return any(
                waiver.platform in anywhere or waiver.platform in tags for waiver in waivers.covering(name)
            )

        for tag in sorted({entry.platform for entry in entries if entry.platform}.intersection(anywhere)):
            self.notes.append(
                f"only a machine knows whether it is {tag}, so every stage that might be is listed."
            )
        places: list[Place] = []
        names = self._names(waivers.by_name)
        for stage in self.table.stages:
            tags = {*stage.platforms, stage.name, *stage.shards}
            if any(covered(name, tags) for name in filter(waivers.covering, names[stage.name])):
                places += self._places(stage, covered)
        return places

    def of_bug(self, text: str) -> list[Place]:
        waivers = waivers_of(self.table.project)
        bug = waivers.bugs.parse(text)
        held = waivers.bugs.held_by(bug, waivers.entries)
        if not held:
            raise ShardctlError(f"no waiver names the bug {bug.text}.")
        if places := self.of_waivers(held):
            return places
        raise ShardctlError(f"no stage runs a test that is waived for {bug.text}.")


def bot_line(places: Iterable[Place]) -> str | None:
    """The comment that runs these shards."""
    shards = ", ".join(dict.fromkeys(place.shard for place in places))
    return f'/bot run --stage-list "{shards}"' if shards else None
