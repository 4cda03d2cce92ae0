"""Records what a process collects, and each test that it runs.

Users pay for `pytest_runtest_protocol` with every test, so a plain pass takes the shortest way through it.
"""

from collections.abc import Generator, Iterator

import pytest
from msgspec.structs import replace

from shardctl.plugin import internals
from shardctl.plugin.announcer import Announcer
from shardctl.plugin.clocks import clock
from shardctl.plugin.isolation import CHILDS_RECORD
from shardctl.plugin.meter import Meter
from shardctl.plugin.recording.junit import used_waiver
from shardctl.plugin.recording.testimony import OpenRecord
from shardctl.plugin.recording.tries import Tries
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.waiving.waiving import WAIVED
from shardctl.results.record import parse_record
from shardctl.results.result import NO_DETAILS, Details, Outcome, Result
from shardctl.results.session import Selection


class Recorder:
    def __init__(
        self, selector: ShardSelector, announcer: Announcer, tries: Tries, meter: Meter, record: OpenRecord
    ) -> None:
        self._selector = selector
        self._announcer = announcer
        self._tries = tries
        self._meter = meter
        self._writer = record.writer
        self._session_began = record.began
        self._collection_errors: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            message = self._tries.failure(report).message
            self._collection_errors.append(f"{report.nodeid} failed to collect: {message}")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._writer.selection(self._selection(session))
        internals.check_metering(session.items)

    def _selection(self, session: pytest.Session) -> Selection:
        selector = self._selector
        remarks = self._announcer.remarks()
        errors = list(self._collection_errors)
        if remarks.refusal:
            errors.append(f"refused to start: {remarks.refusal}")
        only = None
        if len(session.items) < len(selector.tests):
            only = tuple(selector.id_of(item) for item in session.items)
        return Selection(
            suite=selector.suite_digest,
            split=selector.split_digest,
            tests=tuple(selector.tests),
            dropped=tuple(selector.dropped_tests()),
            only=only,
            lifted_tests=tuple(remarks.lifted_tests),
            grouped=tuple(self._grouped_ids(session)),
            waived_files=remarks.waived_files,
            errors=tuple(errors),
        )

    def _grouped_ids(self, session: pytest.Session) -> Iterator[str]:
        if not internals.groups_as_worker(session.config):
            return
        for item in session.items:
            if suffix := self._selector.inventory.group_suffix(item):
                yield self._selector.id_of(item) + suffix

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        meter = self._meter
        request = internals.request_of(item)  # pytest lets go of it once the test has run
        failures_before = internals.failure_count(item.session)
        test_id = self._selector.id_of(item)
        meter.begin_test()
        self._tries.begin_test()
        start = meter.test_began - self._session_began
        self._writer.begin_test(test_id, start)

        answer = yield

        if CHILDS_RECORD in item.stash:
            self._end_as_child_did(item.stash[CHILDS_RECORD], start)
            return answer
        outcome, details = self._outcome(item, failures_before)
        setup, call, teardown = self._phases()
        needs = meter.take_needs(item, request)
        self._writer.end_test(
            Result(test_id, start, outcome, setup, call, teardown, meter.shared, needs, details)
        )
        for cost in meter.take_costs():
            self._writer.cost(cost)
        return answer

    def _end_as_child_did(self, text: str, start: float) -> None:
        """Only the child saw the tries and the set-ups. Its start and exit count as a shared set-up."""
        record = parse_record("the record of an ISOLATION test", text)
        assert record
        result = record.session.lanes[0][-1]
        overhead = max(clock() - self._meter.test_began - result.seconds, 0)
        self._writer.end_test(
            result._replace(start=start, setup=result.setup + overhead, shared=result.shared + overhead)
        )
        for cost in record.session.costs:
            self._writer.cost(cost)

    def note_hard_timeout(self, message: str) -> None:
        """From the watchdog's thread, while the test hangs."""
        seconds = clock() - self._meter.test_began
        self._writer.end_running_test(Outcome.TIMEOUT, Details(message, ended_process=True), seconds)

    def _outcome(self, item: pytest.Item, failures_before: int) -> tuple[Outcome, Details]:
        if self._tries.is_plain_pass():
            outcome, details = Outcome.PASSED, NO_DETAILS
        else:
            has_failed = internals.failure_count(item.session) > failures_before
            outcome, details = self._tries.outcome(has_failed)
            details = replace(details, retried_seconds=round(self._meter.retried, 6))
        if WAIVED in item.stash:
            details = replace(details, waiver=used_waiver(item))
        return outcome, details

    def _phases(self) -> tuple[float, float, float]:
        """The seconds of set-up, call and teardown. The last includes pytest's own work, so none is lost."""
        whole = clock() - self._meter.test_began
        reported = self._tries.reported_seconds()
        # pytest's figures are nonsense if a test freezes the clock.
        setup = min(max(reported.get("setup", 0), 0), whole)
        call = min(max(reported.get("call", 0), 0), whole - setup)
        return setup, call, whole - setup - call
