"""Holds the sessions of one environment against what was expected of them."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from shardctl.results.doubled import doubled
from shardctl.results.expected import Expected
from shardctl.results.ledger import Ledger, Posting
from shardctl.results.session import Session
from shardctl.results.verdict import Failure, ShardResults, Verdict, place_of


class _FailedAt(NamedTuple):
    test: str
    place: str


class EnvironmentCheck:
    """Adds the environment's shards to a verdict, with their results and all that is amiss in them."""

    def __init__(
        self,
        verdict: Verdict,
        ledger: Ledger,
        expected: Expected,
        names: Mapping[int, str],
        stage: str | None,
    ) -> None:
        """`names` has the name to show for each group of `expected`."""
        self._verdict = verdict
        self._ledger = ledger
        self._expected = expected
        self._shards = {
            group: ShardResults(names[group], stage, group, shard.tests or (), shard.estimate)
            for group, shard in expected.shards.items()
        }
        self._shard_of: dict[Session, ShardResults] = {}

    def run(self) -> None:
        self._verdict.problems += self._expected.problems
        self._add_shards()
        self._add_results()
        self._add_missing()
        self._add_faults()
        self._add_failures()
        self._add_doubled()
        self._verdict.repeated += len(self._ledger.repeated())

    def _add_shards(self) -> None:
        """A session that is of no expected shard is shown as a shard of its own."""
        self._verdict.shards += self._shards.values()
        for session in self._ledger.sessions:
            group = self._expected.groups.get(session)
            if group in self._shards:
                shard = self._shards[group]
            else:
                shard = ShardResults(session.file)
                self._verdict.shards.append(shard)
            shard.sessions.append(session)
            self._shard_of[session] = shard

    def _add_results(self) -> None:
        wanted = {test for shard in self._shards.values() for test in shard.expected}
        for test in self._ledger.by_test:
            posting = self._ledger.standing(test)
            shard = self._shard_of[posting.session]
            shard.results.append(posting.result)
            if test not in wanted:
                self._verdict.unplanned[test] = shard.name

    def _add_missing(self) -> None:
        """A shard without a session is not missing if other shards have run all of its tests."""
        for group, shard in self._shards.items():
            self._mark_missing(shard, [test for test in shard.expected if test not in self._ledger.by_test])
            tests_are_unknown = self._expected.shards[group].tests is None
            if not shard.sessions and (tests_are_unknown or shard.missing):
                self._verdict.missing_shards.append(shard.name)

    def _mark_missing(self, shard: ShardResults, tests: Collection[str]) -> None:
        shard.missing = list(dict.fromkeys([*shard.missing, *tests]))
        for test in tests:
            self._verdict.missing[test] = shard.name

    def _add_faults(self) -> None:
        for session, fault in self._ledger.standing_faults.items():
            shard = self._shard_of[session]
            if fault.is_interruption:
                self._mark_missing(shard, fault.tests)
                if session.failures:
                    continue  # they explain why it stopped, and are reported themselves
            else:
                shard.must_repeat = True
            place = place_of(shard.name, session.machine_tags)
            self._verdict.problems += [f"{place}: {reason}" for reason in fault.reasons]

    def _add_failures(self) -> None:
        """Of a test that failed in several ranks or attempts at one place, only the last failure is told."""
        last = {}
        for posting in self._by_shard(self._ledger.standing_failures):
            failure = self._failure(posting)
            last[_FailedAt(failure.test, failure.place)] = failure
        self._verdict.failed += last.values()
        self._verdict.flaky += [self._failure(posting) for posting in self._by_shard(self._ledger.flaky())]

    def _by_shard(self, postings: Iterable[Posting]) -> list[Posting]:
        """So that what is printed does not depend on which shard happened to start first."""
        return sorted(postings, key=lambda posting: self._shard_of[posting.session].group or 0)

    def _failure(self, posting: Posting) -> Failure:
        return Failure.of(posting, self._shard_of[posting.session].name)

    def _add_doubled(self) -> None:
        for test, sessions in doubled(self._ledger).items():
            self._verdict.doubled[test] = [self._shard_of[session].name for session in sessions]
