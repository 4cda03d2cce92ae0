"""Ends the run with what the plugin has to say: a refusal and its exit status, or a summary."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import pytest

from shardctl.plugin import internals
from shardctl.plugin.selection.selector import ShardSelector
from shardctl.plugin.waiving.waiving import Waiving

_REFUSED = 2
_WORKER_KEY = "shardctl"


class Remarks(NamedTuple):
    #: Why nothing may run.
    refusal: str | None = None
    summary: Sequence[str] = ()
    #: The collected tests whose waivers are lifted, in this shard or not.
    lifted_tests: Sequence[str] = ()

    def completed_by(self, other: "Remarks") -> "Remarks":
        return Remarks(
            refusal=self.refusal or other.refusal,
            summary=self.summary or other.summary,
            lifted_tests=self.lifted_tests or other.lifted_tests,
        )


class Announcer:
    """Under xdist only the workers collect. They all find the same, and hand it to the controller to say."""

    NAME = "shardctl-announcer"

    def __init__(self, selector: ShardSelector, waiving: Waiving | None) -> None:
        self._config = selector.config
        self._selector = selector
        self._waiving = waiving
        self._from_workers = Remarks()

    def remarks(self) -> Remarks:
        summary = list(self._selector.notes)
        lifted_tests: Sequence[str] = ()
        if self._waiving:
            summary += self._waiving.summary
            lifted_tests = self._waiving.lifted_tests
        return Remarks(self._selector.refusal, summary, lifted_tests).completed_by(self._from_workers)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: internals.Worker, error: object) -> None:
        if error is not None:
            return
        if fields := internals.sent_by_worker(node, _WORKER_KEY):
            self._from_workers = self._from_workers.completed_by(Remarks(**fields))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        remarks = self.remarks()
        ran_nothing = internals.exit_status(session) == pytest.ExitCode.NO_TESTS_COLLECTED
        if internals.is_worker(self._config):
            internals.send_to_controller(self._config, _WORKER_KEY, remarks._asdict())
        elif remarks.refusal:
            internals.set_exit_status(session, _REFUSED)
        elif ran_nothing and self._selector.split_digest:
            # This shard was predicted to be empty. The suite as a whole is not.
            internals.set_exit_status(session, pytest.ExitCode.OK)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        remarks = self.remarks()
        if remarks.summary and not remarks.refusal:
            terminalreporter.section("shardctl")
            for line in remarks.summary:
                terminalreporter.line(line)

    def pytest_unconfigure(self) -> None:
        refusal = self.remarks().refusal
        if refusal and not internals.is_worker(self._config):
            print(f"shardctl: refused to start: {refusal}", file=sys.stderr)
