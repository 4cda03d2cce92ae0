"""Records what a process collects, and each test that it runs."""

from collections.abc import Generator

import pytest
from msgspec.structs import replace

from shardctl.plugin.meter import Meter, clock
from shardctl.plugin.shard import Shard
from shardctl.plugin.tries import Tries
from shardctl.plugin.waiving import WAIVED
from shardctl.results.record import RecordWriter
from shardctl.results.result import NO_DETAILS, Details, Outcome, Result
from shardctl.results.session import Selection


class Recorder:
    def __init__(self, shard: Shard, tries: Tries, record: RecordWriter, began: float) -> None:
        """`began` is the session's start, by `clock`."""
        self._shard, self._tries, self._record = shard, tries, record
        self._session_began = self._test_began = began
        tries.on_retry = self._note_retry
        self._meter = Meter()
        shard.config.pluginmanager.register(self._meter, "shardctl-meter")
        self._errors: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._errors.append(f"{report.nodeid} failed to collect: {self._tries.failure(report).message}")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        shard = self._shard
        refusal = [f"refused to start: {shard.refusal}"] if shard.refusal else []
        self._record.selection(
            Selection(
                suite=shard.suite,
                split=shard.split,
                tests=tuple(shard.tests),
                dropped=tuple(shard.dropped),
                only=tuple(map(shard.id_of, session.items))
                if len(session.items) < len(shard.tests)
                else None,
                lifted_tests=tuple(shard.lifted),
                errors=(*self._errors, *refusal),
            )
        )

    def _note_retry(self) -> None:
        """Only the last try's time is the test's own."""
        self._meter.shared = clock() - self._test_began

    def _outcome(self, item: pytest.Item, failures_before: int) -> tuple[Outcome, Details]:
        if self._tries.is_plain_pass():
            outcome, details = Outcome.PASSED, NO_DETAILS
        else:
            outcome, details = self._tries.outcome(has_failed=item.session.testsfailed > failures_before)
        if WAIVED in item.stash:
            details = replace(details, waiver=item.stash[WAIVED])
        return outcome, details

    def _phases(self) -> tuple[float, float, float]:
        """They fill the test's whole time, with pytest's own work in the last."""
        whole = clock() - self._test_began
        reported = {report.when: report.duration for report in self._tries.last.reports}
        # pytest's figures are nonsense if a test freezes the clock.
        setup = min(max(reported.get("setup", 0), 0), whole)
        call = min(max(reported.get("call", 0), 0), whole - setup)
        return setup, call, whole - setup - call

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        meter, request = self._meter, getattr(item, "_request", None)  # pytest lets go of it afterwards
        self._test_began, meter.shared, failures_before = clock(), 0.0, item.session.testsfailed
        test, start = self._shard.id_of(item), self._test_began - self._session_began
        self._tries.forget()
        self._record.begin_test(test, start)
        answer = yield
        outcome, details = self._outcome(item, failures_before)
        result = Result(
            test, start, outcome, *self._phases(), meter.shared, meter.needs(item, request), details
        )
        self._record.end_test(result)
        while meter.costs:
            self._record.cost(meter.costs.pop(0))
        return answer
