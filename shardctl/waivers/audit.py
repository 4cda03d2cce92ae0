"""Finds the waivers that should go."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date
from typing import NamedTuple

from shardctl.durations.results import Attempt
from shardctl.errors import ShardctlError
from shardctl.ids import rebase
from shardctl.project import Project
from shardctl.waivers.bugs import Bug
from shardctl.waivers.edit import Edit, apply_edit
from shardctl.waivers.existence import source_tree
from shardctl.waivers.file import WaivesFile, until
from shardctl.waivers.grammar import Entry
from shardctl.waivers.history import open_history
from shardctl.waivers.matching import Waivers, applies
from shardctl.waivers.trackers import State

Tags = frozenset[str]


class Verdict(NamedTuple):
    waiver: Entry
    reasons: list[str]
    #: It passed everywhere, or is certainly gone: removing it needs no judgement.
    prunable: bool


class Trials:
    """How waived tests did in the runs that lifted their waivers."""

    def __init__(self, waivers: Waivers, attempts: Iterable[Attempt]) -> None:
        self._waivers = waivers
        self._passes: dict[Entry, dict[str, Counter[Tags]]] = {}
        self._failed: set[Entry] = set()
        #: The platforms on which each waived test showed up at all.
        self._seen_on: dict[str, set[Tags]] = {}
        counted = set()
        for attempt in attempts:
            tags, rootdir = frozenset(attempt.platforms), waivers.project.base / attempt.rootdir
            for result in attempt.results:
                name = rebase(result.id, rootdir, waivers.project.base)
                waiver, extra = waivers.find(name, tags), result.extra or {}
                if waiver is None:
                    continue
                # A shard's own name is a tag that changes with the durations.
                lasting = frozenset(
                    tag for tag in tags if tag == waiver.platform or not _is_shard_tag(tag, tags)
                )
                self._seen_on.setdefault(name, set()).add(lasting)
                if result.outcome not in ("passed", "xpassed", "skipped") or extra.get("reruns"):
                    self._failed.add(waiver)
                elif (
                    result.outcome == "passed" and extra.get("lifted") and (attempt.run, name) not in counted
                ):
                    counted.add((attempt.run, name))
                    self._passes.setdefault(waiver, {}).setdefault(name, Counter())[tags] += 1

    def candidates(self) -> list[Entry]:
        return [waiver for waiver in self._passes if waiver not in self._failed]

    def passed_names(self, waiver: Entry) -> Collection[str]:
        return self._passes[waiver].keys()

    def lack(self, waiver: Entry, needed: Mapping[str, Collection[Tags]], min_runs: int) -> str | None:
        """What evidence is still missing. `needed` gives each test with the platforms known to run it."""
        for name, platforms in needed.items():
            passes = self._passes[waiver].get(name, Counter())
            for tags in sorted({*platforms, *self._seen_on.get(name, ())} or [Tags()], key=sorted):
                runs = sum(number for ran_on, number in passes.items() if tags <= ran_on)
                if runs < min_runs and self._waivers.find(name, tags) is waiver:
                    on = f" on {', '.join(sorted(tags))}" if tags else ""
                    return f"{name} has {runs} of the {min_runs} passes that it needs{on}"
        return None


def _is_shard_tag(tag: str, tags: Tags) -> bool:
    stage, _, group = tag.rpartition("-")
    return group.isdigit() and stage in tags


def audit(
    waivers: Waivers,
    passed: Collection[Entry],
    missing: Callable[[str], str | None],
    states: Mapping[Bug, State],
    today: date,
) -> list[Verdict]:
    verdicts = []
    for waiver in waivers.entries:
        # Another platform may collect tests that this one does not.
        here = applies(waiver, waivers.project.machine_platforms)
        gone = (missing if here else source_tree(waivers.project).missing)(
            waivers.project.test_name(waiver.test)
        )
        reasons = ["passed in every run"] if waiver in passed else []
        reasons += [f"no longer exists: {gone}"] if gone else []
        if (day := until(waiver)) and day < today.isoformat():
            reasons.append(f"expired on {day}")
        bug = waivers.bugs.of(waiver)
        if bug and bug in states and states[bug].state == "closed":
            reasons.append("its bug is closed" + (f" ({states[bug].detail})" if states[bug].detail else ""))
        if reasons:
            verdicts.append(Verdict(waiver, reasons, waiver in passed or bool(gone)))
    return verdicts


def authors(project: Project) -> dict[int, tuple[str, int]]:
    """The author and the age in days of each committed line. Empty outside of git."""
    try:
        with open_history(project) as history:
            written = history.authors()
    except ShardctlError:
        return {}
    return {line: (author, int(time.time() - when) // 86400) for line, (author, when) in written.items()}


def remove(project: Project, waivers: Collection[Entry]) -> list[Entry]:
    """Remove these waivers, unless someone has changed them since they were read."""
    lines = {waiver.raw for waiver in waivers}

    def without(file: WaivesFile) -> Edit:
        gone = [waiver for waiver in file.waivers if waiver.raw in lines]
        return Edit(file.edited(remove=[waiver.line for waiver in gone]), [], gone, [])

    removed = {waiver.raw for waiver in apply_edit(project, without).removed}
    return [waiver for waiver in waivers if waiver.raw in removed]
