"""The failures and flaky tests that a page spells out, and the anchors that lead to them."""

from collections.abc import Sequence
from typing import NamedTuple

from shardctl.results.causes import Cause
from shardctl.results.lines import Cutter, other_causes
from shardctl.results.report.summary import Report
from shardctl.results.result import Result
from shardctl.results.session import Session
from shardctl.results.verdict import Failure, place_of


class Entry(NamedTuple):
    anchor: str
    failure: Failure


class ListedCause(NamedTuple):
    anchor: str
    cause: Cause
    entries: list[Entry]
    #: The line for the failures that are left out, if any are.
    more: list[str]


class Section(NamedTuple):
    anchor: str
    causes: list[ListedCause]
    more: list[str]


class Link(NamedTuple):
    #: Of a failure's own entry or, where that is left out, of its cause or its section.
    anchor: str
    is_flaky: bool


class Listing:
    def __init__(self, report: Report, cutter: Cutter, room: int | None) -> None:
        """`room` is how many entries a section may have, besides a few for each cause."""
        self._cutter = cutter
        self._room = room
        #: By a test and the place where it failed.
        self._links: dict[tuple[str, str], Link] = {}
        self.flaky = self._section("flaky", report.flaky_causes, is_flaky=True)
        self.failures = self._section("failures", report.causes, is_flaky=False)

    def link(self, result: Result, session: Session, shard: str) -> Link | None:
        """None for a failure that is no part of the verdict, as when the test has been waived since."""
        return self._links.get((result.id, place_of(shard, session.machine_tags)))

    def _section(self, name: str, all_causes: Sequence[Cause], is_flaky: bool) -> Section:
        causes = self._cutter.causes(all_causes)
        for cause in causes.rest:
            self._link_to(cause.failures, Link(name, is_flaky))
        room = self._room
        listed = []
        for number, cause in enumerate(causes.shown, 1):
            listed.append(self._cause(f"{name}-{number}", cause, room, is_flaky))
            if room is not None:
                room = max(room - len(cause.failures), self._cutter.limits.tests or 0)
        return Section(name, listed, other_causes(causes, "test"))

    def _cause(self, anchor: str, cause: Cause, room: int | None, is_flaky: bool) -> ListedCause:
        failures = self._cutter.cut(cause.failures, room)
        self._link_to(failures.rest, Link(anchor, is_flaky))
        entries = [Entry(f"{anchor}-{number}", one) for number, one in enumerate(failures.shown, 1)]
        for entry in entries:
            self._link_to([entry.failure], Link(entry.anchor, is_flaky))
        return ListedCause(anchor, cause, entries, failures.more())

    def _link_to(self, failures: Sequence[Failure], link: Link) -> None:
        for failure in failures:
            self._links[failure.test, failure.place] = link
