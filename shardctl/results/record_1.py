"""Reads records of format 1: a flat header, then a list for each test and an object for each set-up."""

from typing import Any

from shardctl.config.shards import shard_name
from shardctl.results.result import (
    NO_DETAILS,
    Cost,
    Details,
    Needs,
    NeedsNumber,
    Outcome,
    Phase,
    Result,
    Try,
    UsedWaiver,
    needs_at,
)
from shardctl.results.session import Environment, Header, Machine, Origin, Selection, Session
from shardctl.results.stored import Finite, Stored, from_data
from shardctl.suite.setups import Setup

#: A damaged count must not fill the memory.
_MAX_RERUNS = 1000


class _FlatHeader(Stored, frozen=True):
    run: str
    started: Finite
    stage: str | None
    group: int
    platforms: tuple[str, ...]
    rootdir: str
    suite: str
    splits: int = 1
    split: str | None = None
    tests: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()

    def header(self) -> Header:
        return Header(
            session=self.run,
            started=self.started,
            environment=Environment(self.stage),
            machine=Machine(tags=self._machine_tags()),
            group=self.group,
            splits=self.splits,
        )

    def _machine_tags(self) -> tuple[str, ...] | None:
        """Nothing says whether the command or the machine gave a tag, so all count as the machine's."""
        tags = tuple(tag for tag in self.platforms if tag != shard_name(self.stage, self.group))
        has_collected = self.suite or self.tests or tags
        if not has_collected:
            return None
        return tags

    def selection(self) -> Selection:
        """Nothing says whether it was to run all of its shard, so it answers only for what it ran."""
        return Selection(self.suite, self.split, self.tests, self.dropped, only=(), errors=self.errors)


class _Extra(Stored, frozen=True):
    message: str = ""
    where: str = ""
    #: Earlier tries were only counted.
    reruns: int = 0
    bug: str | None = None
    lifted: bool = False

    def details(self) -> Details:
        tries = (Try(Outcome.FAILED),) * min(self.reruns, _MAX_RERUNS)
        if self.bug is None:
            return Details(self.message, self.where, tries)
        return Details(self.message, self.where, tries, waiver=UsedWaiver(self.bug, self.lifted))


class _TestRow(Stored, frozen=True, array_like=True, forbid_unknown_fields=True):
    test: str
    start: Finite
    outcome: Outcome
    setup: Finite
    call: Finite
    teardown: Finite
    shared: Finite
    needs: NeedsNumber
    extra: _Extra | None

    def result(self, all_needs: list[Needs]) -> Result:
        return Result(
            self.test,
            self.start,
            self.outcome,
            self.setup,
            self.call,
            self.teardown,
            self.shared,
            needs_at(self.needs, all_needs),
            self.extra.details() if self.extra else NO_DETAILS,
        )


def _setup(data: object) -> Setup:
    fixture, node, params = from_data(tuple[str, str, str], data)
    return Setup(fixture, node, params)


def session(name: str, first: object, lines: list[Any]) -> Session:
    flat = from_data(_FlatHeader, first)
    rows = []
    costs = []
    all_needs: list[Needs] = [()]
    for line in lines:
        if not isinstance(line, dict):
            rows.append(from_data(_TestRow, line))
            continue
        if "needs" in line:
            all_needs.append(tuple(_setup(setup) for setup in from_data(list[object], line["needs"])))
        for phase in Phase:
            if phase in line:
                costs.append(Cost(phase, _setup(line[phase]), from_data(Finite, line.get("seconds"))))
    results = [row.result(all_needs) for row in rows]
    return Session(name, Origin.FORMAT_1, flat.header(), flat.rootdir, flat.selection(), [results], costs)
