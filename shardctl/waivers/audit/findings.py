"""Finds the waivers that should go."""

import time
from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple

from shardctl.checkout.source import Answer, checkout_of
from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.results.ledger import Ledger
from shardctl.suite.existence.collected import Collected
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers, path_of
from shardctl.waivers.audit.trackers import State
from shardctl.waivers.branches.repository import open_repository
from shardctl.waivers.bugs import Bug
from shardctl.waivers.edit import Edit, apply_edit, removal
from shardctl.waivers.file import WaivesFile, until
from shardctl.waivers.matching import Waivers, applies


class Finding(NamedTuple):
    waiver: Entry
    reasons: list[str]
    #: It passed everywhere, or is certainly gone: removing it needs no judgement.
    prunable: bool


class Absence(NamedTuple):
    reason: str
    is_certain: bool


class Existence:
    """Whether waived tests are gone, by their files, by what pytest collects here, and by the results."""

    def __init__(self, project: Project, ledger: Ledger, collected: Collected, is_whole: bool) -> None:
        """`is_whole`: `collected` is the whole suite, and so can show that a test is absent."""
        self._project, self._collected, self._is_whole = project, collected, is_whole
        #: All that has results, and all that has results which are not known to be of other code.
        self._ever_ran: set[str] = set()
        self._runs: set[str] = set()
        for session in ledger.sessions:
            tests = [result.id for result in session.results]
            names = {scope for test in tests for scope in containers(session.name_of(test, project.base))}
            self._ever_ran |= names
            if checkout_of(project).is_source(session.header.source) is not Answer.NO:
                self._runs |= names

    def absence(self, waiver: Entry) -> Absence | None:
        project, name = self._project, self._project.test_name(waiver.test)
        if name in self._runs or self._collected.has(name):
            return None
        if why := source_tree(project).missing(name):
            return Absence(f"no longer exists: {why}", True)
        # Another platform may collect tests that this one does not.
        if not self._is_whole or name in self._ever_ran or not applies(waiver, project.machine_platforms):
            return None
        if not (why := self._collected.missing(name)):
            return None
        if self._collected.is_certainly_gone(name) and not project.is_mapped(waiver.test):
            return Absence(f"no longer exists: {why}", True)
        return Absence(f"may exist on other machines only: {why}", False)


def files_in_doubt(waivers: Waivers) -> set[str]:
    """The files that are here, and that seem to lack a waived test."""
    tree = source_tree(waivers.project)
    return {path_of(name) for name in waivers.by_name if tree.has_file(name) and tree.missing(name)}


def audit(
    waivers: Waivers,
    passed: Collection[Entry],
    existence: Existence,
    states: Mapping[Bug, State],
    today: date,
) -> list[Finding]:
    findings = []
    for waiver in waivers.entries:
        reasons = []
        if waiver in passed:
            reasons.append("passed in every run")
        if absence := existence.absence(waiver):
            reasons.append(absence.reason)
        if (day := until(waiver)) and day < today.isoformat():
            reasons.append(f"expired on {day}")
        bug = waivers.bugs.of(waiver)
        if bug and bug in states and states[bug].state == "closed":
            reasons.append("its bug is closed" + (f" ({states[bug].detail})" if states[bug].detail else ""))
        if reasons:
            findings.append(
                Finding(waiver, reasons, waiver in passed or bool(absence and absence.is_certain))
            )
    return findings


def authors(project: Project) -> dict[int, tuple[str, int]]:
    """The author and the age in days of each committed line. Empty outside of git."""
    try:
        with open_repository(project) as history:
            written = history.authors()
    except ShardctlError:
        return {}
    return {line: (author, int(time.time() - when) // 86400) for line, (author, when) in written.items()}


def remove(project: Project, waivers: Collection[Entry]) -> Edit:
    """Remove these waivers, unless someone has changed them since they were read."""
    lines = {waiver.raw for waiver in waivers}

    def without(file: WaivesFile) -> Edit:
        return removal(file, [waiver for waiver in file.waivers if waiver.raw in lines])

    return apply_edit(project, without)
