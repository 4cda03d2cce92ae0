"""Finds the tests that ran in two shards of one suite, or more often than their session collected them.

Only first attempts count, as a rerun is meant to repeat tests.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from shardctl.results.ledger import Ledger
from shardctl.results.session import Session, ShardNumber


def doubled(ledger: Ledger) -> dict[str, list[Session]]:
    """Each such test, with a session for each time that it ran."""
    repeated = [test for test, postings in ledger.by_test.items() if len(postings) > 1]
    if not repeated:
        return {}
    collected = {session: Counter(session.collected.tests) for session in ledger.first_attempts}
    found = {}
    for test in repeated:
        runs = Counter(posting.session for posting in ledger.by_test[test] if posting.session in collected)
        if _ran_too_often(test, runs, collected) or _are_rivals(runs):
            found[test] = list(runs.elements())
    return found


def _ran_too_often(test: str, runs: Counter[Session], collected: Mapping[Session, Counter[str]]) -> bool:
    """pytest collects a test twice with --keep-duplicates, and then it may run twice."""
    return any(times > max(1, collected[session][test]) for session, times in runs.items())


def _are_rivals(sessions: Collection[Session]) -> bool:
    """Ranks and reruns of one shard are no rivals, and neither are runs of different suites."""
    if any(session.is_junit for session in sessions):
        return len(sessions) > 1
    shards_by_suite: dict[str, set[ShardNumber]] = defaultdict(set)
    for session in sessions:
        shards_by_suite[session.collected.suite].add(session.shard)
    return any(len(shards) > 1 for shards in shards_by_suite.values())
