"""Marks waived tests, after the split, so that a waiver never changes a shard."""

import functools
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import pytest

from shardctl.errors import count
from shardctl.files import shown
from shardctl.plugin.shard import Shard
from shardctl.project import Project
from shardctl.waivers.existence import Collected
from shardctl.waivers.grammar import Entry
from shardctl.waivers.matching import Waivers, applies

_EFFECTS = {"SKIP": "skipped", "XFAIL": "expected to fail", "UNSTABLE": "allowed to fail"}


class Waived(NamedTuple):
    bug: str
    #: It runs as if it had no waiver.
    lifted: bool


WAIVED = pytest.StashKey[Waived]()


@functools.cache
def _marker(kind: str, bug: str) -> pytest.MarkDecorator:
    if kind == "SKIP":
        return pytest.mark.skip(reason=f"waived: {bug}")
    xfail = pytest.mark.xfail(reason=f"waived: {bug}")
    return xfail if kind == "XFAIL" else xfail.with_args(strict=False)


class Waiving:
    def __init__(self, shard: Shard, project: Project, tags: frozenset[str]) -> None:
        self._shard, self._project, self._tags = shard, project, tags
        option = shard.config.option
        left_to_conftest = (
            project.setting("pytest", "waives-file-option") and not project.waives_file_is_named
        )
        self._waivers = Waivers(project, () if left_to_conftest else None)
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

    def _waive(self, item: pytest.Item, waiver: Entry) -> tuple[str, str]:
        bugs = self._waivers.bugs
        label = bugs.label(waiver)
        lifted = self._run_all or any(bug.same(bugs.of(waiver)) for bug in self._run_bugs)
        item.stash[WAIVED] = Waived(label, lifted)
        if lifted:  # JUnit files then tell `waivers audit` what a record would
            item.user_properties.append(("shardctl_lifted", ",".join(sorted(self._tags))))
            return label, "run in spite of the waiver"
        item.add_marker(_marker(str(waiver.marker), label), append=False)
        return label, _EFFECTS[str(waiver.marker)]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        shard = self._shard
        tally: Counter[tuple[str, str]] = Counter()
        names = shard.names()
        for item in session.items:
            waiver = self._waivers.find(names.get(id(item)) or shard.name(item, item.nodeid), self._tags)
            if entry := shard.entries.get(id(item)):
                waiver = waiver or (entry if entry.marker else None)
                if entry.timeout:
                    item.add_marker(pytest.mark.timeout(entry.timeout * 60), append=False)
            if waiver:
                tally[self._waive(item, waiver)] += 1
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
        collected = Collected(self._project.base, names, () if partial else imported)
        return [
            f"warning: {shown(self._project.waives_file)}:{entry.line}: {entry.test} matches no test"
            for name, entries in self._waivers.by_name.items()
            if collected.lacks(name)
            for entry in entries
            if applies(entry, self._tags)
        ]


def _first(lines: list[str], what: str, limit: int = 20) -> list[str]:
    return lines if len(lines) <= limit else [*lines[:limit], f"... and {len(lines) - limit} more {what}"]
