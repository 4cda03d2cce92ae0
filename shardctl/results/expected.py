"""Which tests each shard had to run, in one environment: one stage, Python, system and set of tags.

With a plan, the plan says so, and each shard must have run the plan's split, unless it was a rerun.

Without one, the records prove it among themselves. Each lists its shard's tests, and holds a digest of the
whole suite as it was before the split. If the lists together have that digest, no test fell between the
shards. If they do not, the cause is a shard that left no record, a fault that hides tests, or shards that
split the suite in different ways.

A session's `collected.split` is a digest of the split that shardctl predicted when it made the command. That
prediction comes from a collection of its own, so it has seen which tests the project's hooks drop.

In this module, `asked` is the groups that the user asked about, or None for all of them.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from shardctl.digests import digest, split_digest
from shardctl.errors import some
from shardctl.results.criteria import PlannedTests
from shardctl.results.ledger import Ledger
from shardctl.results.session import Origin, Session


class ExpectedShard(NamedTuple):
    #: None if it left no record, and no plan tells its tests.
    tests: Collection[str] | None
    estimate: float | None = None


class Expected(NamedTuple):
    #: By group.
    shards: dict[int, ExpectedShard]
    #: The group of each session. JUnit XML that holds several shards' tests has none.
    groups: dict[Session, int]
    problems: Sequence[str] = ()


def by_plan(ledger: Ledger, plan: PlannedTests, asked: Collection[int] | None) -> Expected:
    shards = {}
    for group, tests in enumerate(plan.tests, 1):
        if asked is None or group in asked:
            shards[group] = ExpectedShard(tests, plan.estimates[group - 1])
    problems = []
    for session in ledger.first_attempts:
        split = session.collected.split
        if split is not None and split != plan.digest:
            problems.append(f"{session.file} is from another split ({split}) than the plan ({plan.digest})")
    return Expected(shards, _groups_in_plan(ledger, plan), problems)


def without_unasked(ledger: Ledger, plan: PlannedTests, asked: Collection[int] | None) -> Ledger:
    """Less the sessions whose tests show that they are of shards that were not asked for."""
    if asked is None:
        return ledger
    unasked = {session for session, group in _groups_in_plan(ledger, plan).items() if group not in asked}
    return ledger.where(lambda session: session not in unasked)


def _groups_in_plan(ledger: Ledger, plan: PlannedTests) -> dict[Session, int]:
    """Plain JUnit XML, or a run with another number of shards, shows its shard only by its tests."""
    groups = {}
    unnumbered = []
    for session in ledger.sessions:
        if session.origin is not Origin.PLAIN_JUNIT and session.header.splits == plan.splits:
            groups[session] = session.header.group
        else:
            unnumbered.append(session)
    if not unnumbered:
        return groups
    group_by_test = plan.group_by_test()
    for session in unnumbered:
        own = {group_by_test[result.id] for result in session.results if result.id in group_by_test}
        if len(own) == 1:
            groups[session] = own.pop()
    return groups


def by_digests(ledger: Ledger, asked: Collection[int] | None) -> Expected:
    listed = _tests_by_group(ledger)
    lacking = _sessions_lacking_tests(ledger, asked)
    silent = _groups_due(lacking, asked) - listed.keys()
    problems = _different_splits(ledger.first_attempts)
    gap_is_explained = silent or any(fault.hides_tests for fault in ledger.standing_faults.values())
    if not gap_is_explained:
        problems += _tests_between_shards(ledger, has_gap=bool(lacking))
    return Expected(
        shards={group: ExpectedShard(listed.get(group)) for group in sorted({*listed, *silent})},
        groups={session: session.header.group for session in ledger.sessions},
        problems=problems,
    )


def _with_lists(ledger: Ledger) -> list[Session]:
    """The sessions that know their shard's tests."""
    return [session for session in ledger.sessions if session.selection and not session.selection.errors]


def _tests_by_group(ledger: Ledger) -> dict[int, Collection[str]]:
    """For each group that has a session, the tests that its sessions list, in order and once each."""
    listed: dict[int, list[str]] = {session.header.group: [] for session in ledger.sessions}
    for session in _with_lists(ledger):
        listed[session.header.group] += session.collected.tests
    return {group: dict.fromkeys(tests) for group, tests in listed.items()}


def _sessions_lacking_tests(ledger: Ledger, asked: Collection[int] | None) -> list[Session]:
    """The sessions whose lists, taken together, do not make up the suite that they were split from."""
    is_partial = asked is not None and any(len(asked) < session.header.splits for session in ledger.sessions)
    if is_partial:  # some of a run's shards cannot add up to the whole
        return []
    sessions = _with_lists(ledger)
    if not sessions:
        return ledger.sessions
    proven = _proven_suites(sessions)
    return [session for session in sessions if session.collected.suite not in proven]


def _proven_suites(sessions: Sequence[Session]) -> set[str]:
    """The digests of the suites that these sessions list in full. Each `-k` or path gives another suite."""
    listed: dict[str, set[str]] = defaultdict(set)
    for session in sessions:
        selection = session.collected
        listed[selection.suite].update(selection.tests, selection.dropped)
    return {suite for suite, tests in listed.items() if digest(tests) == suite}


def _groups_due(lacking: Sequence[Session], asked: Collection[int] | None) -> set[int]:
    """The groups that must have a session: those asked for, and all of a suite that lacks tests."""
    splits = max((session.header.splits for session in lacking), default=0)
    return set(range(1, splits + 1)).union(asked or ())


def _different_splits(sessions: Sequence[Session]) -> list[str]:
    examples = {session.collected.split: session for session in sessions if session.collected.split}
    if len(examples) <= 1:
        return []
    files = [f"{session.file} ({split}, of {session.header.splits})" for split, session in examples.items()]
    return [f"the shards ran different splits: {some(files)}"]


def _tests_between_shards(ledger: Ledger, has_gap: bool) -> list[str]:
    """The problem, if every shard has listed its tests and yet some test is in none."""
    dropped = _dropped_against_prediction(_with_lists(ledger))
    if not has_gap and not dropped:
        return []
    run = ledger.sessions[0].header.environment.run_name
    problem = f"the shards of {run} do not hold the tests that were split"
    if dropped:
        problem += f"; after the split, a hook or --lf dropped {some(dropped)}"
    return [problem]


def _dropped_against_prediction(sessions: Sequence[Session]) -> list[str]:
    """A hook may drop tests after the split only if what is left is the split that shardctl predicted."""
    by_prediction: dict[str, list[Session]] = defaultdict(list)
    for session in sessions:
        if session.collected.split is not None:
            by_prediction[session.collected.split].append(session)
    unpredicted: set[str] = set()
    for predicted, own in by_prediction.items():
        dropped = {test for session in own for test in session.collected.dropped}
        if dropped and _split_that_ran(own) != predicted:
            unpredicted |= dropped
    return sorted(unpredicted)


def _split_that_ran(sessions: Sequence[Session]) -> str:
    splits = max(session.header.splits for session in sessions)
    shards: list[set[str]] = [set() for _ in range(splits)]
    for session in sessions:
        shards[session.header.group - 1].update(session.collected.tests)
    return split_digest(shards)
