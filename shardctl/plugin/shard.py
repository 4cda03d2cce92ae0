"""The shard that this pytest run is: chosen, checked against the prediction, or refused."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import pytest

from shardctl.config.project import Project
from shardctl.digests import digest
from shardctl.errors import ShardctlError, some
from shardctl.files import parse_json, read_text
from shardctl.plugin.watch import Items, Watch
from shardctl.results.load import recorded_shards
from shardctl.suite.grammar import Entry


class Chooser(Protocol):
    """A test list or a plan."""

    def wants_file(self, name: str, file: pytest.File) -> bool: ...

    def choose(self, items: Items, split: Callable[[], object]) -> None:
        """Reduce `items` to this shard's, and set the shard's `suite` and `entries`."""


class Shard(Watch):
    def __init__(self, config: pytest.Config, project: Project) -> None:
        super().__init__(config, project.base, project.secrets)
        self.together: Sequence[str] = project.settings.together
        self.chooser: Chooser | None = None
        #: The chooser has put the tests in their final order.
        self.keeps_order = False
        self.group: int = getattr(config.option, "group", None) or 1
        self.splits: int = getattr(config.option, "splits", None) or 1
        #: Digests of the predicted split, and of the tests that were split.
        self.split: str | None = (config.option.shardctl_expect or "").partition("-")[0] or None
        self.suite = ""
        #: By `id(item)`, since a hook may yet rename an item: its list entry, and its id at the split.
        self.entries: dict[int, Entry] = {}
        self.ids: dict[int, str] = {}
        #: The shard's tests, even those that --shardctl-only leaves out, and those that hooks dropped.
        self.tests: list[str] = []
        self.dropped: list[str] = []
        #: The collected tests whose waivers are lifted, in this shard or not.
        self.lifted: list[str] = []
        #: Why nothing may run, and lines for the summary. xdist workers hand these to their controller.
        self.refusal: str | None = None
        self.summary: list[str] = []

    def id_of(self, item: pytest.Item) -> str:
        return self.ids.get(id(item)) or self.id_now(item)

    def names(self) -> dict[int, str]:
        """Of all collected items, by `id(item)`."""
        if self.config.rootpath == self._base:  # the ids will do, which spares a pass over the items
            return {id(item): self.id_of(item) for item in self.collected}
        return {id(item): self.name(item, self.id_of(item)) for item in self.collected}

    def deselect(self, items: Items, keep: Items) -> None:
        kept = set(map(id, keep))
        self.config.hook.pytest_deselected(items=[item for item in items if id(item) not in kept])
        items[:] = keep

    def split_as_usual(self, items: Items, split: Callable[[], object]) -> None:
        if self.config.option.shardctl_expect or self.config.option.shardctl_record:
            self.suite = digest(map(self.id_now, items))
        whole = list(items)
        split()
        if earlier := self._as_in_earlier_attempt(items):
            items[:] = [item for item in whole if self.id_now(item) in earlier]
            self.summary.append(
                "the durations have changed, so this shard ran the tests of its earlier attempt"
            )

    def _as_in_earlier_attempt(self, items: Items) -> set[str]:
        """If pytest-split has chosen other tests than predicted, a record may still list the right ones."""
        option = self.config.option
        suite, _, predicted = (option.shardctl_expect or "").partition("-")[2].partition("-")
        if not option.shardctl_record or suite != self.suite or predicted == digest(map(self.id_now, items)):
            return set()

        folder = self.config.invocation_params.dir / option.shardctl_record
        shards = recorded_shards(folder, option.shardctl_stage, self.group)
        return next((tests for tests in shards if digest(tests) == predicted), set())

    def wants_file(self, name: str, file: pytest.File) -> bool:
        return not self.chooser or self.chooser.wants_file(name, file)

    def at_split(self, items: Items, split: Callable[[], object]) -> None:
        try:
            (self.chooser.choose if self.chooser else self.split_as_usual)(items, split)
            self.ids = {id(item): self.id_now(item) for item in items}
            if expected := self.config.option.shardctl_expect:
                self._guard(expected)
        except ShardctlError as error:
            self.refusal = self.secrets.hide_in_output(str(error))
            items.clear()

    def _guard(self, expected: str) -> None:
        _, _, rest = expected.partition("-")
        if rest == f"{self.suite}-{digest(self.ids.values())}":
            return
        if self.broken:
            raise ShardctlError(f"pytest could not collect {some(self.broken)}. Its error is above.")
        if rest.startswith(f"{self.suite}-"):
            cause = (
                "pytest-split chose other tests for it. The durations have changed, "
                "or the order of collection has "
                "(a plugin that shuffles, or parameters from a set)"
            )
        else:
            cause = "pytest collected other tests. Some were added or removed, or ids differ from run to run"
        raise ShardctlError(
            f"group {self.group} of {self.splits} is not the shard that was predicted: {cause}.\n"
            "Make all shards' commands again with `shardctl command`, and run them all. "
            "A plan (`shardctl plan -o plan.json`) keeps its shards when durations or order change."
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self.config.option.shardctl_record:
            self.tests = list(map(self.id_of, session.items))
            self.dropped = sorted(set(self.ids.values()).difference(self.tests))
        if path := self.config.option.shardctl_only:
            only = set(parse_json(read_text(self.config.invocation_params.dir / path), path))
            self.deselect(session.items, [item for item in session.items if self.id_of(item) in only])

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        refusal, summary, lifted = getattr(node, "workeroutput", {}).get("shardctl", (None, [], []))
        self.lifted = self.lifted or lifted
        self.refusal, self.summary = self.refusal or refusal, self.summary or summary

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["shardctl"] = (self.refusal, self.summary, self.lifted)
        elif self.refusal:
            session.exitstatus = 2
        elif self.split and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK  # predicted to be empty; the suite as a whole is not

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.summary and not self.refusal:
            terminalreporter.section("shardctl")
            for line in self.summary:
                terminalreporter.line(line)

    def pytest_unconfigure(self) -> None:
        if self.refusal and not hasattr(self.config, "workeroutput"):
            print(f"shardctl: refused to start: {self.refusal}", file=sys.stderr)
