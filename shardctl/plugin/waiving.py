"""Marks waived tests, after the split, so that a waiver never changes a shard."""

import functools
from collections import Counter
from collections.abc import Collection, Iterator

import pytest

from shardctl.config.project import Project
from shardctl.errors import count
from shardctl.files import relative, shown
from shardctl.plugin.shard import Shard
from shardctl.plugin.subtests import ExpectedSubtestFailures
from shardctl.results.result import WAIVED_REASON, Waived
from shardctl.results.stamp import waiver_property
from shardctl.suite.existence.collected import Collected
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.grammar import Entry
from shardctl.waivers.matching import Waivers, applies, waivers_of

_EFFECTS = {"SKIP": "skipped", "XFAIL": "expected to fail", "UNSTABLE": "allowed to fail"}


WAIVED = pytest.StashKey[Waived]()


@functools.cache
def _marker(kind: str, bug: str) -> pytest.MarkDecorator:
    if kind == "SKIP":
        return pytest.mark.skip(reason=WAIVED_REASON + bug)
    xfail = pytest.mark.xfail(reason=WAIVED_REASON + bug)
    return xfail if kind == "XFAIL" else xfail.with_args(strict=False)


class Waiving:
    def __init__(self, shard: Shard, project: Project, tags: frozenset[str], is_witnessed: bool) -> None:
        """`is_witnessed`: a record or JUnit XML is to say which waiver each test had."""
        self._shard, self._project, self._tags = shard, project, tags
        option = shard.config.option
        left_to_conftest = project.settings.pytest.waives_option and not project.waives_file_is_named
        self._waivers = Waivers(project, ()) if left_to_conftest else waivers_of(project)
        self._conftests = waivers_of(project) if left_to_conftest and is_witnessed else Waivers(project, ())
        self._file = relative(project.waives_file, project.root)
        self._writes_junit = is_witnessed and bool(getattr(option, "xmlpath", None))
        self._run_all: bool = option.shardctl_run_waived
        self._run_bugs = [self._waivers.bugs.parse(text) for text in option.shardctl_run_bug]
        self._idle_bugs = [
            b for b in self._run_bugs if not self._waivers.bugs.held_by(b, self._waivers.entries)
        ]

    def pytest_report_header(self) -> str | None:
        if not self._waivers.entries:
            return None
        active = sum(applies(entry, self._tags) for entry in self._waivers.entries)
        platforms = f" on {', '.join(sorted(self._tags))}" if self._tags else ""
        return f"shardctl: {count(active, 'waiver')}{platforms} from {shown(self._project.waives_file)}"

    def _is_lifted(self, waiver: Entry) -> bool:
        return self._run_all or any(bug.same(self._waivers.bugs.of(waiver)) for bug in self._run_bugs)

    def _note(self, item: pytest.Item, waived: Waived) -> None:
        item.stash[WAIVED] = waived
        if self._writes_junit:
            item.user_properties.append(waiver_property(waived))

    def _waive(self, item: pytest.Item, waiver: Entry, file: str) -> tuple[str, str]:
        label, lifted = self._waivers.bugs.label(waiver), self._is_lifted(waiver)
        self._note(item, Waived(label, lifted, file))
        if lifted:
            return label, "run in spite of the waiver"
        item.add_marker(_marker(str(waiver.marker), label), append=False)
        return label, _EFFECTS[str(waiver.marker)]

    def _apply(self, item: pytest.Item, name: str) -> tuple[str, str] | None:
        """The bug of the item's waiver, and what that does to it."""
        entry = self._shard.entries.get(id(item))
        if entry and entry.timeout:
            item.add_marker(pytest.mark.timeout(entry.timeout * 60), append=False)
        if waiver := self._waivers.find(name, self._tags):
            return self._waive(item, waiver, self._file)
        if entry and entry.marker:
            return self._waive(item, entry, "")
        if self._conftests.entries and (waiver := self._conftests.find(name, self._tags)):
            self._note(item, Waived(self._conftests.bugs.label(waiver), file=self._file))
        return None

    def _lifted_tests(self, names: dict[int, str]) -> Iterator[str]:
        for item in self._shard.collected:
            waiver = self._waivers.find(names[id(item)], self._tags)
            if waiver and self._is_lifted(waiver):
                yield self._shard.id_of(item)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        shard = self._shard
        tally: Counter[tuple[str, str]] = Counter()
        names = shard.names()
        for item in session.items:
            if effect := self._apply(item, names.get(id(item)) or shard.name(item, shard.id_now(item))):
                tally[effect] += 1
        if self._run_all or self._run_bugs:
            shard.lifted = list(self._lifted_tests(names))
        if any(effect in (_EFFECTS["XFAIL"], _EFFECTS["UNSTABLE"]) for _, effect in tally):
            shard.config.pluginmanager.register(ExpectedSubtestFailures(), "shardctl-subtests")
        lines = [f"{bug}: {count(tests, 'test')} {effect}" for (bug, effect), tests in tally.most_common()]
        shard.summary += [f"{count(tally.total(), 'test')} waived"] if tally else []
        shard.summary += _first(lines, "bugs") + _first(
            self._dead(names.values()), "waivers that match no test"
        )
        shard.summary += [f"warning: no waiver names the bug {bug.text}" for bug in self._idle_bugs]

    def _dead(self, names: Collection[str]) -> list[str]:
        """Only a warning: the commit hook is the place to fail on these."""
        shard = self._shard
        partial = any("::" in arg for arg in shard.config.args) or getattr(shard.config.option, "lf", False)
        imported = {path for path, readable in shard.files.items() if readable} - shard.passed_over
        collected = Collected(source_tree(self._project), names, () if partial else imported)
        return [
            f"warning: {shown(self._project.waives_file)}:{entry.line}: {entry.test} matches no test"
            for name, entries in self._waivers.by_name.items()
            if collected.lacks(name)
            for entry in entries
            if applies(entry, self._tags)
        ]


def _first(lines: list[str], what: str, limit: int = 20) -> list[str]:
    return lines if len(lines) <= limit else [*lines[:limit], f"... and {len(lines) - limit} more {what}"]
