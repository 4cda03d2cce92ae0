"""Records what a process collects, and each test that it runs."""

from collections.abc import Generator

import pytest

from shardctl.plugin.meter import Meter, clock
from shardctl.plugin.shard import Shard
from shardctl.plugin.tries import Tries, is_subtest
from shardctl.plugin.waiving import WAIVED
from shardctl.results.model import Details, Result, Selection, Setup
from shardctl.results.record import RecordWriter


class Recorder:
    def __init__(self, shard: Shard, tries: Tries, record: RecordWriter, origin: float) -> None:
        """`origin` is the session's start, by `clock`."""
        self._shard, self._tries, self._record, self._origin = shard, tries, record, origin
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
                lifted=tuple(shard.lifted),
                errors=(*self._errors, *refusal),
            )
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        self._meter.shared = 0.0  # again for each try, as only the last one's times count

    def _result(self, item: pytest.Item, began: float, needs: tuple[Setup, ...]) -> Result:
        """The phases fill the test's whole time, with pytest's own work in the last."""
        tries, whole = self._tries, clock() - began
        reported = {report.when: report.duration for report in tries.reports}
        # pytest's figures are nonsense if a test freezes the clock.
        setup = min(max(reported.get("setup", 0), 0), whole)
        call = min(max(reported.get("call", 0), 0), whole - setup)
        last, earlier = tries.outcome(item.session), tries.earlier()
        shared = self._meter.shared + (tries.last_began - began if earlier else 0)
        details = Details(last.message, last.where, earlier, item.stash.get(WAIVED, None))
        for report in tries.reports:
            if report.outcome == "failed" and report.when == "teardown":
                details = details._replace(teardown_failed=True)
            elif report.outcome == "skipped" and is_subtest(report):
                details = details._replace(subtest_skipped=True)
        return Result("", 0, last.outcome, setup, call, whole - setup - call, shared, needs, details)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        meter, request = self._meter, getattr(item, "_request", None)  # pytest lets go of it afterwards
        began = clock()
        self._record.begin_test(self._shard.id_of(item), began - self._origin)
        answer = yield
        self._record.end_test(self._result(item, began, meter.needs(item, request)), meter.costs)
        meter.costs.clear()
        return answer
