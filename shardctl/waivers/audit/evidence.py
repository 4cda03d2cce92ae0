"""Sorts results by waiver, and notes what each says for or against removing it.

A waiver may go only on positive evidence, so whatever is unknown speaks for keeping it. A result is one of:

    a failure          in any try. It counts against every waiver that may be what excuses it.
    a clean pass       with the waiver lifted, in a run that ended well, of code that is relevant here.
    a discounted pass  it was lifted, but is not clean. It counts for nothing.
    a doubt            it may hide a failure. It keeps the waiver, however many passes there are.

Whatever its result, a test that shows up on a platform is known to exist there, and must pass there,
unless the stage in which it showed up is known not to need the waiver for it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shardctl.results.ledger import Ledger
from shardctl.results.result import FAILURES, Outcome, Result
from shardctl.results.session import ALL_BUGS, Origin, Session
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import function_of
from shardctl.suite.mapped_entries import MappedEntries, inner_name
from shardctl.waivers.audit.relevance import Relevance
from shardctl.waivers.matching import Waivers

#: A platform, told by its tags. A run is on every platform whose tags are among its own.
Tags = frozenset[str]


class Sighting(NamedTuple):
    """Where a test showed up."""

    platform: Tags
    stage: str | None
    #: Of all the tests that the session's shards were made from.
    suite_digest: str
    #: pytest collected it, which does not say that the stage runs it.
    is_only_collected: bool


@dataclass
class Sightings:
    """What the results show of one test."""

    places: set[Sighting] = field(default_factory=set)
    clean_passes: list[Session] = field(default_factory=list)


@dataclass
class Evidence:
    """What the results show of one waiver."""

    #: By name, the tests for which it is the narrowest waiver.
    tests: dict[str, Sightings] = field(default_factory=dict)
    #: The platforms that have listed all of their tests under it, those of narrower waivers too.
    listed_on: set[Tags] = field(default_factory=set)
    #: The file of a run in which a test under it failed.
    failed_in: str | None = None
    #: Why it must stay although no test of it is known to have failed.
    doubt: str | None = None
    #: Why some pass did not count.
    discounted: str | None = None

    @property
    def was_tried(self) -> bool:
        return bool(self.doubt or self.discounted) or any(test.clean_passes for test in self.tests.values())

    @property
    def has_pass_of_every_test(self) -> bool:
        return bool(self.tests) and all(test.clean_passes for test in self.tests.values())

    def of_test(self, name: str) -> Sightings:
        """Empty for a test that the results do not show."""
        return self.tests.get(name) or Sightings()


def gather_evidence(waivers: Waivers, ledger: Ledger, relevance: Relevance) -> dict[Entry, Evidence]:
    """For each waiver that the results mention."""
    reader = _EvidenceReader(waivers, ledger, relevance)
    for session in ledger.sessions:
        reader.read(session)
    _doubt_what_cannot_be_read(reader.evidence, waivers, ledger)
    _doubt_what_was_not_collected(reader.evidence, ledger)
    _doubt_what_also_ran_inside(reader.evidence, waivers, ledger)
    return dict(reader.evidence)


def platform_of(session: Session, waiver: Entry) -> Tags:
    """The tags that a session ran with, and its Python, system and architecture."""
    environment = session.header.environment
    tags = set(session.tags)
    # Which tests a shard holds changes with the durations, so its name counts only for its own waivers.
    if waiver.platform != session.shard_name:
        tags.discard(session.shard_name)
    if environment.python:
        tags.add(f"Python {environment.python}")
    if environment.system:
        tags.add(environment.system)
    if session.header.machine.architecture:
        tags.add(session.header.machine.architecture)
    return frozenset(tags)


class _EvidenceReader:
    """Adds one session after another to `evidence`."""

    def __init__(self, waivers: Waivers, ledger: Ledger, relevance: Relevance) -> None:
        self._waivers = waivers
        self._ledger = ledger
        self._relevance = relevance
        self.evidence: dict[Entry, Evidence] = defaultdict(Evidence)

    def read(self, session: Session) -> None:
        if selection := session.selection:
            for test in selection.tests:
                self._note_sighting(session, self._name(session, test))
            for test in selection.lifted_tests:
                self._note_sighting(session, self._name(session, test), is_only_collected=True)
            self._note_listing(session, selection.lifted_tests)
        for result in session.results:
            name = self._name(session, result.id)
            if _shows_failure(result):
                for excuse in self._possible_excuses(session, name):
                    self.evidence[excuse].failed_in = session.file
                continue
            waiver = self._note_sighting(session, name)
            if waiver and result.outcome is Outcome.PASSED:
                self._weigh_pass(session, result, name, waiver)

    def _name(self, session: Session, test: str) -> str:
        return session.name_of(test, self._waivers.project.base)

    def _note_sighting(self, session: Session, name: str, is_only_collected: bool = False) -> Entry | None:
        """Returns the waiver that applies to the test in this session, if any does."""
        waiver = self._waivers.find(name, session.tags)
        if waiver:
            sightings = self.evidence[waiver].tests.setdefault(name, Sightings())
            stage, suite_digest = session.header.environment.stage, session.collected.suite
            sightings.places.add(
                Sighting(platform_of(session, waiver), stage, suite_digest, is_only_collected)
            )
        return waiver

    def _note_listing(self, session: Session, lifted_tests: Collection[str]) -> None:
        """A run lists all the tests under the waivers that it lifts, whichever of them it runs."""
        covering = []
        for test in lifted_tests:
            covering += self._waivers.covering(self._name(session, test))
        for waiver in dict.fromkeys(covering):
            if self._lifts(session, waiver):
                self.evidence[waiver].listed_on.add(platform_of(session, waiver))

    def _lifts(self, session: Session, waiver: Entry) -> bool:
        lifted = session.header.environment.lifted_bugs
        return ALL_BUGS in lifted or any(self._waivers.bugs.is_label_of(bug, waiver) for bug in lifted)

    def _possible_excuses(self, session: Session, name: str) -> Iterator[Entry]:
        """The waivers that could be what keeps this test from failing CI, in the place where it ran."""
        for waiver in self._waivers.covering(name):
            if waiver.applies_on(session.tags):
                yield waiver
                return
            # Plain JUnit XML does not say where it ran, and a test can move to another shard of its stage.
            if session.origin is Origin.PLAIN_JUNIT or _is_for_a_shard_of_its_stage(waiver, session):
                yield waiver

    def _weigh_pass(self, session: Session, result: Result, name: str, waiver: Entry) -> None:
        ran_under = result.details.waiver
        if ran_under is None or not ran_under.is_lifted:
            return
        evidence = self.evidence[waiver]
        fault = self._ledger.faults.get(session)
        if fault and result.id in fault.tests:  # the test itself may be the cause
            evidence.doubt = f"in {session.file}, {fault.reasons[0]}"
        elif not self._ended_well(session):
            evidence.discounted = f"{session.file} does not show that pytest ended well"
        elif result.details.subtest_skipped:
            evidence.discounted = f"in {session.file}, a subtest skipped itself"
        elif not self._waivers.bugs.is_label_of(ran_under.bug, waiver):
            evidence.discounted = f"{session.file} was made under the waiver for {ran_under.bug}"
        elif objection := self._relevance.objection(session, waiver):
            evidence.discounted = f"{session.file} {objection}"
        else:
            evidence.tests[name].clean_passes.append(session)

    def _ended_well(self, session: Session) -> bool:
        fault = self._ledger.faults.get(session)
        if fault and fault.is_interruption:
            return False
        return session.exit is not None


def _shows_failure(result: Result) -> bool:
    return result.outcome in FAILURES or result.outcome is Outcome.XFAILED or bool(result.failed_tries)


def _is_for_a_shard_of_its_stage(waiver: Entry, session: Session) -> bool:
    """A shard is named STAGE-NUMBER."""
    stage, _, _ = (waiver.platform or "").rpartition("-")
    return stage == session.header.environment.stage


def _doubt_what_cannot_be_read(by_waiver: dict[Entry, Evidence], waivers: Waivers, ledger: Ledger) -> None:
    """A lost record may have held any failure, and a JUnit case without an id may be a waived test's."""
    unmatched = _unmatched_by_word(ledger)
    lost = ledger.lost_records()
    for waiver, evidence in by_waiver.items():
        word = _word_in_junit(waivers.project.test_name(waiver.test))
        if word in unmatched:
            evidence.doubt = unmatched[word]
        elif lost:
            evidence.doubt = f"the record {lost[0]} is lost or cut off"


def _unmatched_by_word(ledger: Ledger) -> dict[str | None, str]:
    """A doubt for each JUnit case without an id that did not pass: under each word of its name, and None."""
    doubts: dict[str | None, str] = {}
    for session in ledger.sessions:
        for case in session.unmatched:
            if case.outcome is Outcome.PASSED:
                continue
            dotted_name = str(case).partition("[")[0]
            for word in (*dotted_name.split("."), None):
                doubts[word] = f"no id was found for {case} in {session.file}"
    return doubts


def _word_in_junit(name: str) -> str | None:
    """A word that JUnit XML shows for every test under this name. None for a folder, which it may omit."""
    path, *inner = function_of(name).split("::")
    if inner:
        last_part = inner[-1]
    elif path.endswith(".py"):
        last_part = path.rpartition("/")[2].removesuffix(".py")
    else:
        return None
    return last_part.rpartition(".")[2]


def _doubt_what_also_ran_inside(by_waiver: dict[Entry, Evidence], waivers: Waivers, ledger: Ledger) -> None:
    """A waiver of one mapped entry may also apply inside another, whose result does not show its tests."""
    project = waivers.project
    mapped = [waiver for waiver in by_waiver if inner_name(project, waiver.test)]
    if not mapped:
        return
    for session in ledger.sessions:
        names = [session.name_of(test, project.base) for test in session.collected.tests]
        entries = MappedEntries(project, names)
        for waiver in mapped:
            if waiver.applies_on(session.tags) and (around := entries.around(waiver.test)):
                by_waiver[waiver].doubt = f"no result shows what ran inside {around[0]}"


def _doubt_what_was_not_collected(by_waiver: dict[Entry, Evidence], ledger: Ledger) -> None:
    """Where pytest never got through a collection, nobody knows which tests there are."""
    for session in _never_collected(ledger):
        for waiver, evidence in by_waiver.items():
            if waiver.applies_on(session.tags):
                evidence.doubt = f"pytest could not collect the tests in {session.file}"


def _never_collected(ledger: Ledger) -> list[Session]:
    """One session for each combination of tags and Python with which no session has collected."""
    failed = {}
    collected = set()
    for session in ledger.sessions:
        tags_and_python = (session.tags - {session.shard_name}, session.header.environment.python)
        if session.selection and not session.selection.errors:
            collected.add(tags_and_python)
        else:
            failed[tags_and_python] = session
    return [session for tags_and_python, session in failed.items() if tags_and_python not in collected]
