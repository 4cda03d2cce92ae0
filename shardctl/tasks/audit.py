"""Lists the waivers that should go, and prunes those that provably can."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError, count
from shardctl.results.ledger import Ledger
from shardctl.results.load import ResultFiles, load
from shardctl.shell import split_words
from shardctl.stages.waiver_reach import passed_everywhere
from shardctl.suite import whole
from shardctl.suite.grammar import Entry
from shardctl.waivers.audit.absence import AbsenceCheck, files_in_doubt
from shardctl.waivers.audit.bug_status import BugState, BugStatus
from shardctl.waivers.audit.findings import StaleWaiver, stale_waivers
from shardctl.waivers.audit.relevance import Relevance
from shardctl.waivers.audit.trackers import ask_trackers
from shardctl.waivers.audit.trials import Trials
from shardctl.waivers.branches.repository import open_repository
from shardctl.waivers.bugs import Bug
from shardctl.waivers.edit import Edit, apply_edit, removal
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import DescribedWaiver, Waivers, waivers_of

_SECONDS_IN_A_DAY = 24 * 60 * 60


class AuditRequest(NamedTuple):
    #: Files and folders of results, from runs with waivers lifted.
    results: Sequence[str]
    #: The clean passes that a test needs on each platform.
    min_runs: int
    #: In place of the configured one.
    bug_command: str | None
    #: Ask no bug tracker.
    offline: bool
    #: Let pytest collect the whole suite, to find tests that are gone.
    collect: bool
    prune: bool
    waives_file: str | None


class Authorship(NamedTuple):
    author: str
    age_days: int


class AuditedWaiver(NamedTuple):
    """A waiver that should go, and what became of it."""

    waiver: Entry
    #: As every JSON output shows a waiver.
    description: DescribedWaiver
    reasons: list[str]
    is_prunable: bool
    is_pruned: bool
    #: The comment lines that were pruned with it.
    comments: list[str]
    #: None if its line is not committed.
    authorship: Authorship | None


class Audit(NamedTuple):
    waivers: list[AuditedWaiver]
    notes: list[str]


def audit(request: AuditRequest) -> Audit:
    project = Project(waives_file=request.waives_file)
    bug_command = project.settings.waivers.bug_command
    if request.bug_command:
        bug_command = split_words(request.bug_command)
    waivers = waivers_of(project)
    ledger = load(project, ResultFiles(request.results))

    passed = passed_everywhere(project, Trials(waivers, ledger, Relevance(project)), request.min_runs)
    bug_statuses = {}
    if not request.offline:
        bug_statuses = ask_trackers(_bugs_of(waivers), bug_command)
    absences = _absence_check(request, waivers, ledger)
    stale = stale_waivers(waivers, passed.waivers, absences, bug_statuses, date.today())

    notes = passed.notes + _notes_on_unknown_bugs(bug_statuses)
    return Audit(_settle(waivers, stale, request.prune), notes)


def _bugs_of(waivers: Waivers) -> list[Bug]:
    bugs = map(waivers.bugs.of, waivers.entries)
    return [bug for bug in bugs if bug]


def _notes_on_unknown_bugs(statuses: Mapping[Bug, BugStatus]) -> list[str]:
    causes = Counter(status.detail for status in statuses.values() if status.state is BugState.UNKNOWN)
    return [f"the state of {count(bugs, 'bug')} is unknown: {why}" for why, bugs in causes.items()]


def _absence_check(request: AuditRequest, waivers: Waivers, ledger: Ledger) -> AbsenceCheck:
    project = waivers.project
    if request.collect:
        return AbsenceCheck(project, ledger, whole.collected(project), is_whole_suite=True)
    files: Collection[str] = ()
    if request.prune:  # pytest has the last word before a waiver goes for a name that its file seems to lack
        files = files_in_doubt(waivers)
    return AbsenceCheck(project, ledger, whole.collected_in(project, files), is_whole_suite=False)


def _settle(waivers: Waivers, stale: Sequence[StaleWaiver], prune: bool) -> list[AuditedWaiver]:
    """Looks up who wrote each waiver and, if asked to, prunes those that can go."""
    if not stale:
        return []
    authorships = _authorships(waivers.project)  # first, since pruning renumbers the lines
    pruned: Mapping[Entry, list[str]] = {}
    if prune:
        pruned = _prune(waivers.project, stale)
    return [
        AuditedWaiver(
            waiver=found.waiver,
            description=waivers.describe(found.waiver),
            reasons=[reason.text for reason in found.reasons],
            is_prunable=found.is_prunable,
            is_pruned=found.waiver in pruned,
            comments=pruned.get(found.waiver, []),
            authorship=authorships.get(found.waiver.line),
        )
        for found in stale
    ]


def _authorships(project: Project) -> dict[int, Authorship]:
    """By the number of each committed line of the waivers file. Empty outside of git."""
    try:
        with open_repository(project) as repository:
            authors = repository.authors()
    except ShardctlError:
        return {}
    return {
        line: Authorship(author, age_days=int(time.time() - written_at) // _SECONDS_IN_A_DAY)
        for line, (author, written_at) in authors.items()
    }


def _prune(project: Project, stale: Sequence[StaleWaiver]) -> Mapping[Entry, list[str]]:
    """Returns each waiver that was removed, with its comments. One that someone has just changed stays."""
    # By their text, since another edit may renumber the lines.
    lines: dict[str, list[Entry]] = {}
    for found in stale:
        if found.is_prunable:
            lines.setdefault(found.waiver.raw, []).append(found.waiver)
    if not lines:
        return {}

    def without_these(file: WaivesFile) -> Edit:
        return removal(file, [waiver for waiver in file.waivers if waiver.raw in lines])

    pruned = {}
    for removed, comments in apply_edit(project, without_these).comments_above.items():
        if alike := lines[removed.raw]:
            pruned[alike.pop(0)] = comments
    return pruned
