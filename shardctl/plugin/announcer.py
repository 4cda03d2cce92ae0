"""Ends the run with what the plugin has to say: a refusal and its exit status, or a summary."""

import sys
from collections.abc import Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

from shardctl.plugin import internals
from shardctl.plugin.exits import before_os_exit
from shardctl.plugin.selection.selector import ShardSelector

if TYPE_CHECKING:
    from shardctl.plugin.waiving.waiving import Waiving

_REFUSED = 2
_WORKER_KEY = "shardctl"


class Remarks(NamedTuple):
    #: Why nothing may run.
    refusal: str | None = None
    summary: Sequence[str] = ()
    #: The collected tests whose waivers are lifted, in this shard or not.
    lifted_tests: Sequence[str] = ()
    #: As `Selection.waived_files`.
    waived_files: Mapping[str, str] = {}
    #: Collection has ended, and has left the shard no test.
    is_empty: bool = False

    def completed_by(self, other: "Remarks") -> "Remarks":
        return Remarks(
            refusal=self.refusal or other.refusal,
            summary=self.summary or other.summary,
            lifted_tests=self.lifted_tests or other.lifted_tests,
            waived_files=self.waived_files or other.waived_files,
            is_empty=self.is_empty or other.is_empty,
        )


class Announcer:
    """Under xdist only the workers collect. They all find the same, and hand it to the controller to say."""

    NAME = "shardctl-announcer"

    def __init__(self, selector: ShardSelector, waiving: "Waiving | None") -> None:
        self._config = selector.config
        self._selector = selector
        self._waiving = waiving
        self._from_workers = Remarks()
        self._is_empty = False

    def remarks(self) -> Remarks:
        own = Remarks(self._selector.refusal, list(self._selector.notes), is_empty=self._is_empty)
        if waiving := self._waiving:
            own = own._replace(
                summary=[*own.summary, *waiving.summary],
                lifted_tests=waiving.lifted_tests,
                waived_files=waiving.waived_files,
            )
        return own.completed_by(self._from_workers)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._is_empty = not session.items

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: internals.Worker, error: object) -> None:
        if error is not None:
            return
        if fields := internals.sent_by_worker(node, _WORKER_KEY):
            self._from_workers = self._from_workers.completed_by(Remarks(**fields))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """Settles the exit status here, since a conftest may exit with it as soon as the session finishes."""
        answer = yield
        if internals.is_worker(self._config):
            return answer
        remarks = self.remarks()
        if remarks.refusal:
            before_os_exit(lambda status: self._say_refusal())
            pytest.exit("this shard must not run", returncode=_REFUSED)
        if remarks.is_empty and self._selector.split_digest:
            # This shard was predicted to be empty. The suite as a whole is not.
            internals.accept_empty_session(session)
        return answer

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if internals.is_worker(self._config):
            internals.send_to_controller(self._config, _WORKER_KEY, self.remarks()._asdict())

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        remarks = self.remarks()
        if remarks.summary and not remarks.refusal:
            terminalreporter.section("shardctl")
            for line in remarks.summary:
                terminalreporter.line(line)

    def pytest_unconfigure(self) -> None:
        self._say_refusal()

    def _say_refusal(self) -> None:
        refusal = self.remarks().refusal
        if refusal and not internals.is_worker(self._config):
            print(f"shardctl: refused to start: {refusal}", file=sys.stderr)
