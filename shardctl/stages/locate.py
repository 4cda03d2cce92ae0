"""From a test, a bug or a waiver to the shards that run it.

Each search has two steps. The names of the stages' tests, which are cheap to get, tell which stages hold what
is asked for. Only those stages are then split, to tell which of their shards run it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from shardctl.config.settings import Stage
from shardctl.errors import ShardctlError, nearest
from shardctl.stages.held_tests import markers_by_stage, names_by_stage
from shardctl.stages.inner import names_inside, why_never_applied
from shardctl.stages.table import StageTable
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers
from shardctl.suite.mapped_entries import inner_name
from shardctl.suite.naming import named_from_root
from shardctl.suite.tests import Test
from shardctl.waivers.inner import InnerWaivers
from shardctl.waivers.matching import Waivers

#: From a test and its shard's tags to what a search wants: the test's name, names inside it, or nothing.
_Wanted = Callable[[Test, frozenset[str]], Iterable[str]]


class Place(NamedTuple):
    """One test in one shard."""

    test: str
    stage: str
    #: The stage's own name if any of its shards may get the test.
    shard: str
    #: None if the durations lack the test.
    seconds: float | None
    #: The waiver that applies in this shard.
    waiver: Entry | None
    #: If `test` is a mapped entry, and what was asked for runs inside it: the name of that.
    inner: str | None = None

    @property
    def skipped(self) -> bool:
        return self.waiver is not None and self.waiver.skips


class _Part(NamedTuple):
    """A shard, or a whole stage whose shards get other tests with each seed."""

    name: str
    #: Indices into the suite of the stage's split.
    tests: Sequence[int]
    #: The tags that its tests are sure to run with, and those that they may run with.
    tags: frozenset[str]
    possible_tags: frozenset[str]


class Whereabouts(NamedTuple):
    """The result of a search."""

    places: list[Place]
    notes: list[str]

    @property
    def shards(self) -> list[str]:
        return _shards_of(self.places)


def _shards_of(places: Iterable[Place]) -> list[str]:
    return list(dict.fromkeys(place.shard for place in places))


def bot_line(places: Iterable[Place]) -> str | None:
    """The comment that runs these shards, if there are any."""
    shards = _shards_of(places)
    if not shards:
        return None
    return f'/bot run --stage-list "{", ".join(shards)}"'


class Locator:
    def __init__(self, table: StageTable) -> None:
        table.names.require_stages()
        self._table = table
        #: What the user should know about the searches so far. A note may be there more than once.
        self.notes: list[str] = []

    def of_test(self, query: str) -> list[Place]:
        """By its id; failing that, by a function, class, file or folder; failing that, by a fragment."""
        name = self._name_of(query)
        names = names_by_stage(self._table, fragments=[name, query])
        meant = self._meant_by(set().union(*names.values()), name, query)
        places = []
        for stage in self._table.stages:
            if not meant.keys().isdisjoint(names[stage.name]):
                places += self._places_in(stage, lambda test, tags: meant.get(test.name, ()))
        if not places:
            raise ShardctlError(f"no stage runs a test like '{query}'.{nearest(name, self._all_names())}")
        return places

    def _meant_by(self, tests: set[str], name: str, query: str) -> dict[str, list[str]]:
        """For each test that answers a query, its own name or the names that are meant inside it."""
        project = self._table.project
        inner = inner_name(project, name)
        if inner and name not in tests and project.test_name(f"{inner}/") in tests:
            name = project.test_name(f"{inner}/")
        if inner and (inside := names_inside(project, tests, [inner])):
            found = tests & {name}
        else:
            # Of the tests inside entries, only the waived ones are known by name.
            found = _best_matches(tests.union(self._inner_waivers.by_name), name, query)
            inside = names_inside(project, tests, sorted(found - tests))
        return inside | {test: [test] for test in found & tests}

    def of_bug(self, text: str) -> list[Place]:
        """Where the tests run that the waivers file, or a marker in a stage's list, waives for it."""
        waivers = self._table.waivers
        bug = waivers.bugs.parse(text)
        markers = markers_by_stage(self._table)
        held = set(waivers.bugs.held_by(bug, chain(waivers.entries, *markers.values())))
        if not held:
            raise ShardctlError(f"no waiver names the bug {bug.text}.")
        places = self.of_waivers([waiver for waiver in waivers.entries if waiver in held])
        for stage in self._table.stages:
            if not held.isdisjoint(markers[stage.name]):
                places += self._of_lines(stage, held.intersection(markers[stage.name]))
        if not places:
            raise ShardctlError(f"no stage runs a test that is waived for {bug.text}.")
        return list(dict.fromkeys(places))

    def _of_lines(self, stage: Stage, lines: Collection[Entry]) -> list[Place]:
        """Where the tests run that these lines of a stage's list cover."""
        markers = Waivers(self._table.project, lines)

        def listed(test: Test, tags: frozenset[str]) -> list[str]:
            # A printed list has ids, which need not be the tests' names.
            if markers.find(test.name, tags) or markers.find(test.id, tags):
                return [test.name]
            return []

        return self._places_in(stage, listed)

    def of_waivers(self, entries: Sequence[Entry]) -> list[Place]:
        """Where these waivers' tests run, on the waivers' platforms."""
        if not entries:
            return []
        waivers = Waivers(self._table.project, entries)
        machine_tags = self._table.names.unclaimed_tags()
        for tag in sorted(machine_tags.intersection(entry.platform for entry in entries)):
            self.notes.append(
                f"only a machine knows whether it is {tag}, so every stage that might be is listed."
            )

        names = names_by_stage(self._table, fragments=waivers.by_name)
        inner = InnerWaivers(waivers)
        inside = names_inside(self._table.project, chain(*names.values()), inner.by_name)

        def waived_in(test: str, tags: frozenset[str]) -> list[str]:
            waived = [
                name for name in inside.get(test, ()) if _may_apply(inner.by_name[name], tags, machine_tags)
            ]
            if _may_apply(waivers.covering(test), tags, machine_tags):
                waived.insert(0, test)
            return waived

        places = []
        for stage in self._table.stages:
            tags_of_any_shard = _tags_of_any_shard(stage)
            if any(waived_in(name, tags_of_any_shard) for name in names[stage.name]):
                places += self._places_in(stage, lambda test, tags: waived_in(test.name, tags))
        return places

    def _name_of(self, query: str) -> str:
        """The name that a test would have, if the query is its id."""
        project = self._table.project
        has_path = "/" in query or ".py" in query
        if has_path:
            query = named_from_root(project, query)
        return project.test_name(query)

    def _all_names(self) -> Iterator[str]:
        for names in names_by_stage(self._table).values():
            yield from names

    def _places_in(self, stage: Stage, wanted_in: _Wanted) -> list[Place]:
        split = self._table.split(stage)
        self.notes += [f"{stage.name}: {note}" for note in split.notes]
        places = []
        for part in self._parts_of(stage):
            for index in part.tests:
                test = split.suite.tests[index]
                for name in wanted_in(test, part.possible_tags):
                    seconds = None if index in split.guessed else split.seconds[index]
                    waiver = self._table.waivers.of_test(test, part.tags)
                    place = Place(test.name, stage.name, part.name, seconds, waiver)
                    if name != test.name:
                        place = self._inside(place, name, part.tags)
                    places.append(place)
        return places

    def _parts_of(self, stage: Stage) -> list[_Part]:
        split = self._table.split(stage)
        destination = split.options.destination
        if self._table.is_shuffled(stage):
            self.notes.append(
                f"{stage.name}: a plugin shuffles its tests, so any of its shards may get a test. "
                "Give the plugin a seed in the stage's args to have one shard named."
            )
            tests = sorted(chain.from_iterable(map(split.running, split.group_numbers)))
            return [_Part(stage.name, tests, destination.tags(), _tags_of_any_shard(stage))]
        parts = []
        for group in split.group_numbers:
            tags = destination.tags(group)
            parts.append(_Part(destination.shard_name(group), split.running(group), tags, tags))
        return parts

    def _inside(self, entry: Place, inner: str, tags: Collection[str]) -> Place:
        """If the whole entry is skipped, no waiver inside it matters."""
        waiver = entry.waiver
        if not entry.skipped and (own := self._inner_waivers.find(inner, tags)):
            if why := why_never_applied(self._table.project, own):
                self.notes.append(f"{why}.")
            else:
                waiver = own
        return entry._replace(inner=inner, waiver=waiver)

    @cached_property
    def _inner_waivers(self) -> InnerWaivers:
        return InnerWaivers(self._table.waivers)


def _tags_of_any_shard(stage: Stage) -> frozenset[str]:
    return frozenset([*stage.platforms, stage.name, *stage.shards])


def _may_apply(waivers: Iterable[Entry], tags: Collection[str], machine_tags: Collection[str]) -> bool:
    return any(waiver.applies_on(tags) or waiver.platform in machine_tags for waiver in waivers)


def _best_matches(tests: Collection[str], name: str, query: str) -> set[str]:
    """The tests that a query means. `name` is the query, read as a test's id."""
    if not query:
        return set()
    if name in tests:
        return {name}
    fragment = query.lower()
    similar = {test for test in tests if name in test or fragment in test.lower()}
    inside = {test for test in similar if name in containers(test)}
    return inside or similar


def which_shards(table: StageTable, test: str | None, bug: str | None) -> Whereabouts:
    """The shards that run a test, given by its id, a prefix or a fragment, or a bug's waived tests."""
    if test is not None and bug is None:
        locator = Locator(table)
        return Whereabouts(locator.of_test(test), locator.notes)
    if bug is not None and test is None:
        locator = Locator(table)
        return Whereabouts(locator.of_bug(bug), locator.notes)
    raise ShardctlError("give a TESTID or --bug, but not both.")
