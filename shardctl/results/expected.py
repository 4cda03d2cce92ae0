"""Which tests each shard of one environment had to run: by a plan, or by the records' own digests.
And which of them ran twice."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from shardctl.digests import digest, split_digest
from shardctl.errors import some
from shardctl.results.ledger import Ledger
from shardctl.results.question import Planned
from shardctl.results.session import Origin, Selection, Session


class Expected(NamedTuple):
    #: By group. A shard that left no word, and whose tests no plan tells, has None.
    tests: dict[int, Collection[str] | None]
    #: The group of each session. JUnit XML that holds several shards' tests has none.
    groups: dict[Session, int]
    problems: list[str]


def _selection(session: Session) -> Selection:
    return session.selection or Selection()


def _groups(ledger: Ledger, plan: Planned) -> dict[Session, int]:
    """Plain JUnit XML, or a run of its own, shows its shard only by its tests."""
    groups, unnumbered = {}, []
    for session in ledger.sessions:
        if session.origin is not Origin.PLAIN_JUNIT and session.header.splits == len(plan.tests):
            groups[session] = session.header.group
        else:
            unnumbered.append(session)
    if unnumbered:
        owner = {test: group for group, tests in enumerate(plan.tests, 1) for test in tests}
        for session in unnumbered:
            owners = {owner[result.id] for result in session.results if result.id in owner}
            if len(owners) == 1:
                groups[session] = owners.pop()
    return groups


def within(ledger: Ledger, plan: Planned, asked: Collection[int] | None) -> Ledger:
    """Less the sessions of shards that were not asked for."""
    groups = {} if asked is None else _groups(ledger, plan)
    return ledger.where(lambda session: session not in groups or groups[session] in (asked or ()))


def by_plan(ledger: Ledger, plan: Planned, asked: Collection[int] | None) -> Expected:
    tests: dict[int, Collection[str] | None] = {
        group: own for group, own in enumerate(plan.tests, 1) if asked is None or group in asked
    }
    problems = [
        f"{session.file} is from another split ({_selection(session).split}) than the plan ({plan.digest})"
        for session in ledger.first_attempts
        if _selection(session).split not in (None, plan.digest)
    ]
    return Expected(tests, _groups(ledger, plan), problems)


def _different_splits(sessions: Sequence[Session]) -> list[str]:
    splits = {_selection(session).split: session for session in sessions if _selection(session).split}
    files = [f"{session.file} ({split}, of {session.header.splits})" for split, session in splits.items()]
    return [f"the shards ran different splits: {some(files)}"] if len(splits) > 1 else []


def _incomplete(sessions: Sequence[Session]) -> list[Session]:
    """The sessions of each suite whose shards, taken together, do not hold all of it."""
    held: dict[str, set[str]] = {}
    for selection in map(_selection, sessions):
        held.setdefault(selection.suite, set()).update(selection.tests, selection.dropped)
    short = {suite for suite, tests in held.items() if digest(tests) != suite}
    return [session for session in sessions if _selection(session).suite in short]


def _dropped_against_prediction(sessions: Sequence[Session]) -> list[str]:
    """A hook may drop tests after the split only where shardctl predicted that."""
    dropped: set[str] = set()
    for split in {selection.split for selection in map(_selection, sessions) if selection.dropped} - {None}:
        own = [session for session in sessions if _selection(session).split == split]
        shards: list[set[str]] = [set() for _ in range(max(session.header.splits for session in own))]
        for session in own:
            shards[session.header.group - 1].update(_selection(session).tests)
        if split_digest(shards) != split:
            dropped.update(test for session in own for test in _selection(session).dropped)
    return sorted(dropped)


def _listed(ledger: Ledger) -> list[Session]:
    """The sessions that know their shard's tests."""
    return [session for session in ledger.sessions if session.selection and not session.selection.errors]


def _lacking_shards(ledger: Ledger, asked: Collection[int] | None) -> list[Session]:
    """The sessions that cannot be shown to make up a whole suite. Nobody asks that of a partial run."""
    if asked is not None and any(len(asked) < session.header.splits for session in ledger.sessions):
        return []
    listed = _listed(ledger)
    return _incomplete(listed) if listed else ledger.sessions


def _tests_by_group(ledger: Ledger) -> dict[int, dict[str, None]]:
    held: dict[int, dict[str, None]] = {session.header.group: {} for session in ledger.sessions}
    for session in _listed(ledger):
        held[session.header.group].update(dict.fromkeys(_selection(session).tests))
    return held


def _unheld_tests(ledger: Ledger, is_incomplete: bool) -> list[str]:
    dropped = _dropped_against_prediction(_listed(ledger))
    if not (is_incomplete or dropped):
        return []
    run = ledger.sessions[0].header.environment.stage or "the run"
    cause = f"; after the split, a hook or --lf dropped {some(dropped)}" if dropped else ""
    return [f"the shards of {run} do not hold the tests that were split{cause}"]


def by_digests(ledger: Ledger, asked: Collection[int] | None) -> Expected:
    held, lacking = _tests_by_group(ledger), _lacking_shards(ledger, asked)
    splits = max((session.header.splits for session in lacking), default=0)
    silent = {*(asked or ()), *range(1, splits + 1)} - held.keys()
    problems = _different_splits(ledger.first_attempts)
    has_plainer_cause = silent or any(fault.hides_tests for fault in ledger.standing_faults.values())
    if not has_plainer_cause:
        problems += _unheld_tests(ledger, is_incomplete=bool(lacking))
    return Expected(
        tests={group: held.get(group) for group in sorted({*held, *silent})},
        groups={session: session.header.group for session in ledger.sessions},
        problems=problems,
    )


def doubled(ledger: Ledger) -> dict[str, list[Session]]:
    """The tests that ran in two shards of one suite, or more often in one session than it collected them."""
    repeated = {test: postings for test, postings in ledger.history.items() if len(postings) > 1}
    counted = set(ledger.first_attempts) if repeated else set()
    times_listed = {session: Counter(_selection(session).tests) for session in counted}
    found = {}
    for test, postings in repeated.items():
        runs = Counter(posting.session for posting in postings if posting.session in counted)
        too_often = any(times > max(1, times_listed[session][test]) for session, times in runs.items())
        if too_often or _are_rivals(runs):
            found[test] = list(runs.elements())
    return found


def _are_rivals(sessions: Collection[Session]) -> bool:
    """Ranks and reruns of one shard are no rivals, and neither are runs of different suites."""
    if any(session.is_junit for session in sessions):
        return len(sessions) > 1
    suites = {_selection(session).suite for session in sessions}
    return len({(_selection(session).suite, session.shard) for session in sessions}) > len(suites)
