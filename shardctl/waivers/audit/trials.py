"""What results say about waived tests: which passed with their waiver lifted, and which still fail.

A waiver may go only on positive evidence. Whatever is unknown or doubtful here speaks for keeping it.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from shardctl.results.ledger import Ledger
from shardctl.results.order import follows
from shardctl.results.result import FAILURES, Outcome, Result
from shardctl.results.session import ALL_BUGS, Origin, Session
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import function_of
from shardctl.waivers.audit.relevance import Relevance
from shardctl.waivers.matching import Waivers, applies

Tags = frozenset[str]


@dataclass
class _Test:
    #: Each place in which it showed up at all, and so must have passed.
    seen_in: set[Tags] = field(default_factory=set)
    passes: list[Session] = field(default_factory=list)


@dataclass
class _Evidence:
    tests: dict[str, _Test] = field(default_factory=dict)
    #: The places that have listed all of their tests under it, those of narrower waivers too.
    listed_in: set[Tags] = field(default_factory=set)
    #: The file of a run in which a test under it failed.
    failed_in: str | None = None
    #: Why it must stay although no test of it is known to have failed.
    doubt: str | None = None
    #: Why some pass did not count.
    discounted: str | None = None

    @property
    def was_tried(self) -> bool:
        return bool(self.doubt or self.discounted or any(test.passes for test in self.tests.values()))


def _place(session: Session, waiver: Entry) -> Tags:
    """A shard's own name is a tag that changes with the durations, so it counts only for its own waivers."""
    environment = session.header.environment
    tags = session.tags if waiver.platform == session.shard_name else session.tags - {session.shard_name}
    python = environment.python and f"Python {environment.python}"
    return tags.union(filter(None, [python, environment.system, session.header.machine.architecture]))


def _attempts(sessions: Collection[Session]) -> int:
    """Sessions that overlap, as the ranks of a shard do, count once."""
    counted: list[Session] = []
    for session in sessions:
        if not counted or follows(session, counted[-1]) or follows(counted[-1], session):
            counted.append(session)
    return len(counted)


def _last_word(name: str) -> str | None:
    """The word of a waiver that JUnit XML would show for any test under it. It may not show a folder."""
    path, *inner = function_of(name).split("::")
    if not inner and not path.endswith(".py"):
        return None
    return (inner[-1] if inner else path.rpartition("/")[2].removesuffix(".py")).rpartition(".")[2]


class Trials:
    def __init__(self, waivers: Waivers, ledger: Ledger, relevance: Relevance) -> None:
        self._waivers, self._ledger, self._relevance = waivers, ledger, relevance
        self._evidence: dict[Entry, _Evidence] = {}
        for session in ledger.sessions:
            self._read(session)
        self._doubt_what_is_unmatched()
        self._doubt_what_was_not_collected()

    def _of(self, waiver: Entry) -> _Evidence:
        return self._evidence.setdefault(waiver, _Evidence())

    def _note_seen(self, session: Session, name: str) -> tuple[Entry, _Test] | None:
        waiver = self._waivers.find(name, session.tags)
        if waiver is None:
            return None
        test = self._of(waiver).tests.setdefault(name, _Test())
        test.seen_in.add(_place(session, waiver))
        return waiver, test

    def _note_listing(self, session: Session, tests: Collection[str]) -> None:
        """A run lists all the tests under the waivers that it lifts, whichever of them it runs."""
        lifted = session.header.environment.lifted_bugs
        names = (session.name_of(test, self._waivers.project.base) for test in tests)
        for waiver in {waiver for name in names for waiver in self._waivers.covering(name)}:
            if ALL_BUGS in lifted or any(self._waivers.bugs.is_label_of(bug, waiver) for bug in lifted):
                self._of(waiver).listed_in.add(_place(session, waiver))

    def _possible_waivers(self, session: Session, name: str) -> Iterator[Entry]:
        """Those that could be what keeps this test from failing CI, in the place where it ran."""
        stage = session.header.environment.stage
        for waiver in self._waivers.covering(name):
            is_sister_shard = stage is not None and (waiver.platform or "").rpartition("-")[0] == stage
            if waiver.platform is None or waiver.platform in session.tags:
                yield waiver
                return
            if is_sister_shard or session.origin is Origin.PLAIN_JUNIT:  # it does not say where it ran
                yield waiver

    def _read(self, session: Session) -> None:
        if selection := session.selection:
            for test in (*selection.tests, *selection.lifted_tests):
                self._note_seen(session, session.name_of(test, self._waivers.project.base))
            self._note_listing(session, selection.lifted_tests)
        for result in session.results:
            name = session.name_of(result.id, self._waivers.project.base)
            if result.outcome in FAILURES or result.outcome is Outcome.XFAILED or result.failed_tries:
                for waiver in self._possible_waivers(session, name):
                    self._of(waiver).failed_in = session.file
            elif (seen := self._note_seen(session, name)) and result.outcome is Outcome.PASSED:
                self._weigh_pass(session, result, *seen)

    def _weigh_pass(self, session: Session, result: Result, waiver: Entry, test: _Test) -> None:
        used, evidence, fault = result.details.waiver, self._of(waiver), self._ledger.faults.get(session)
        if used is None or not used.is_lifted:
            return
        if fault and result.id in fault.tests:  # the test itself may be the cause
            evidence.doubt = f"in {session.file}, {fault.reasons[0]}"
        elif (fault and fault.is_interruption) or session.exit is None:
            evidence.discounted = f"{session.file} does not show that pytest ended well"
        elif result.details.subtest_skipped:
            evidence.discounted = f"in {session.file}, a subtest skipped itself"
        elif not self._waivers.bugs.is_label_of(used.bug, waiver):
            evidence.discounted = f"{session.file} was made under the waiver for {used.bug}"
        elif why := self._relevance.objection(session, waiver):
            evidence.discounted = f"{session.file} {why}"
        else:
            test.passes.append(session)

    def _doubt_what_is_unmatched(self) -> None:
        doubts: dict[str | None, str] = {}
        for session in self._ledger.sessions:
            for case in session.unmatched:
                if case.outcome is not Outcome.PASSED:
                    words = [None, *str(case).partition("[")[0].split(".")]
                    doubts |= dict.fromkeys(words, f"no id was found for {case} in {session.file}")
        lost = self._ledger.lost_records()
        for waiver, evidence in self._evidence.items():
            if doubt := doubts.get(_last_word(self._waivers.project.test_name(waiver.test))):
                evidence.doubt = doubt
            elif lost:
                evidence.doubt = f"the record {lost[0]} is lost or cut off"

    def _doubt_what_was_not_collected(self) -> None:
        """Where pytest never got through a collection, nobody knows which tests there are."""
        blind: dict[tuple[Tags, str], Session] = {}
        sighted = set()
        for session in self._ledger.sessions:
            place = (session.tags - {session.shard_name}, session.header.environment.python)
            if session.selection and not session.selection.errors:
                sighted.add(place)
            else:
                blind[place] = session
        for session in (session for place, session in blind.items() if place not in sighted):
            for waiver, evidence in self._evidence.items():
                if applies(waiver, session.tags):
                    evidence.doubt = f"pytest could not collect the tests in {session.file}"

    def candidates(self) -> list[Entry]:
        """The waivers that were tried, and under which no test has failed."""
        return [waiver for waiver, own in self._evidence.items() if own.was_tried and not own.failed_in]

    def failed_despite_passes(self) -> dict[Entry, str]:
        """The waivers whose every test has passed too, each with the file of a failure."""
        return {
            waiver: own.failed_in
            for waiver, own in self._evidence.items()
            if own.failed_in and own.tests and all(test.passes for test in own.tests.values())
        }

    def seen_names(self, waiver: Entry) -> Collection[str]:
        return self._evidence[waiver].tests.keys()

    def _missing_on(self, tags: Tags, waiver: Entry, name: str, min_runs: int) -> str | None:
        evidence, on = self._evidence[waiver], f" on {', '.join(sorted(tags))}" if tags else ""
        if self._waivers.find(name, tags) is not waiver:
            # A narrower waiver answers for this test, but the platform may have others that only it collects.
            is_listed = any(tags <= place for place in evidence.listed_in)
            return None if is_listed else f"no trial shows which tests it has{on}"
        passes = evidence.tests.get(name, _Test()).passes
        runs = _attempts([session for session in passes if tags <= _place(session, waiver)])
        if runs < min_runs:
            why = f"; {evidence.discounted}" if evidence.discounted else ""
            return f"{name} has {runs} of the {min_runs} passes that it needs{on}{why}"
        if not any(self._relevance.is_of_todays_test(session, name) for session in passes):
            return f"the file of {name} has changed since it last passed"
        return None

    def missing_evidence(
        self, waiver: Entry, needed: Mapping[str, Collection[Tags]], min_runs: int
    ) -> str | None:
        """None if there is enough. `needed` gives tests with the platforms known to run them."""
        evidence = self._evidence[waiver]
        if evidence.doubt:
            return evidence.doubt
        for name in {**evidence.tests, **needed}:
            seen_in = evidence.tests.get(name, _Test()).seen_in
            for tags in sorted({*needed.get(name, ()), *seen_in} or [Tags()], key=sorted):
                if missing := self._missing_on(tags, waiver, name, min_runs):
                    return missing
        return None
