"""Finds the waivers that should go, and says why."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple

from shardctl.suite.grammar import Entry
from shardctl.waivers.audit.absence import Absence, AbsenceCheck
from shardctl.waivers.audit.bug_status import BugState, BugStatus
from shardctl.waivers.bugs import Bug
from shardctl.waivers.file import until
from shardctl.waivers.matching import Waivers


class Reason(NamedTuple):
    """One reason for a waiver to go."""

    text: str
    #: It proves that no test needs the waiver. Any other reason is for a person to judge.
    is_proof: bool


class StaleWaiver(NamedTuple):
    waiver: Entry
    reasons: list[Reason]

    @property
    def is_prunable(self) -> bool:
        return any(reason.is_proof for reason in self.reasons)


PASSED = Reason("passed in every run", is_proof=True)


def stale_waivers(
    waivers: Waivers,
    passed: Collection[Entry],
    absences: AbsenceCheck,
    bug_statuses: Mapping[Bug, BugStatus],
    today: date,
) -> list[StaleWaiver]:
    """Those with any reason to go, in the order of their file."""
    stale = []
    for waiver in waivers.entries:
        reasons = []
        if waiver in passed:
            reasons.append(PASSED)
        if absence := absences.absence_of(waiver):
            reasons.append(_absent(absence))
        last_day = until(waiver)
        if last_day and last_day < today.isoformat():
            reasons.append(Reason(f"expired on {last_day}", is_proof=False))
        bug = waivers.bugs.of(waiver)
        if bug and bug in bug_statuses and bug_statuses[bug].state is BugState.CLOSED:
            reasons.append(_bug_closed(bug_statuses[bug]))
        if reasons:
            stale.append(StaleWaiver(waiver, reasons))
    return stale


def _absent(absence: Absence) -> Reason:
    if absence.is_certain:
        return Reason(f"no longer exists: {absence.why}", is_proof=True)
    return Reason(f"may exist on other machines only: {absence.why}", is_proof=False)


def _bug_closed(status: BugStatus) -> Reason:
    text = "its bug is closed"
    if status.detail:
        text += f" ({status.detail})"
    return Reason(text, is_proof=False)
