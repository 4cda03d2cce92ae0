"""Holds the sessions of one environment against what was expected of them."""

from collections.abc import Collection

from shardctl.results.expected import Expected, doubled
from shardctl.results.findings import Failure, ShardResults, Verdict, place_of
from shardctl.results.ledger import Ledger
from shardctl.results.session import Session


class EnvironmentCheck:
    """Adds what it finds to `verdict`. `shards` has one for each group of `expected`."""

    def __init__(
        self, verdict: Verdict, ledger: Ledger, expected: Expected, shards: list[ShardResults]
    ) -> None:
        self._verdict, self._ledger, self._expected = verdict, ledger, expected
        self._shards = {shard.group: shard for shard in shards}
        self._shard_of: dict[Session, ShardResults] = {}
        verdict.shards += shards
        for session in ledger.sessions:
            shard = self._shards.get(expected.groups.get(session, 0))
            if shard is None:
                shard = ShardResults(session.file)
                verdict.shards.append(shard)
            shard.sessions.append(session)
            self._shard_of[session] = shard

    def run(self) -> None:
        self._verdict.problems += self._expected.problems
        self._results()
        self._missing()
        self._faults()
        self._failures()
        for test, sessions in doubled(self._ledger).items():
            self._verdict.doubled[test] = [self._shard_of[session].name for session in sessions]

    def _results(self) -> None:
        wanted = {test for shard in self._shards.values() for test in shard.expected}
        for test in self._ledger.history:
            session, result = self._ledger.standing(test)
            self._shard_of[session].results.append(result)
            if test not in wanted:
                self._verdict.unplanned[test] = self._shard_of[session].name

    def _report_missing(self, shard: ShardResults, tests: Collection[str]) -> None:
        shard.missing = list(dict.fromkeys([*shard.missing, *tests]))
        self._verdict.missing.update(dict.fromkeys(tests, shard.name))

    def _missing(self) -> None:
        for group, tests in self._expected.tests.items():
            shard = self._shards[group]
            self._report_missing(shard, [test for test in tests or () if test not in self._ledger.history])
            if not shard.sessions and (tests is None or shard.missing):
                self._verdict.missing_shards.append(shard.name)

    def _faults(self) -> None:
        for session, fault in self._ledger.standing_faults.items():
            shard = self._shard_of[session]
            if fault.is_interruption:
                self._report_missing(shard, fault.tests)
            else:
                shard.must_repeat = True
            if not (fault.is_interruption and session.failures):
                place = place_of(shard.name, session.header.machine.tags or ())
                self._verdict.problems += [f"{place}: {reason}" for reason in fault.reasons]

    def _failures(self) -> None:
        failed = {}
        for posting in self._ledger.standing_failures:
            failure = Failure.of(posting, self._shard_of[posting.session].name)
            failed[failure.test, failure.place] = failure  # of several ranks or attempts, the last
        self._verdict.failed += failed.values()
        for posting in self._ledger.flaky():
            self._verdict.flaky.append(Failure.of(posting, self._shard_of[posting.session].name))
