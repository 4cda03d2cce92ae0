"""Judges results in a checkout: by its source, the waivers that it still has, and its files' coverage."""

from collections.abc import Sequence

from shardctl.checkout.source import Answer, checkout_of
from shardctl.config.project import Project
from shardctl.results.coverage.minimum import check_minimum
from shardctl.results.criteria import CheckoutFacts, Criteria, Excuse, Groups, PlannedTests
from shardctl.results.judge import judge
from shardctl.results.ledger import Ledger
from shardctl.results.verdict import Verdict
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers


def judge_here(
    project: Project, ledger: Ledger, plans: Sequence[PlannedTests], groups: Groups | None
) -> Verdict:
    checkout = checkout_of(project)
    facts = CheckoutFacts(
        source=checkout.state.source,
        is_source=checkout.is_source,
        edited=checkout.state.edited,
        written=checkout.state.written,
        is_waived=_CurrentWaivers(project).still_waive,
    )
    verdict = judge(ledger, Criteria(plans, groups, facts))
    check_minimum(verdict, project.root)
    return verdict


class _CurrentWaivers:
    """Waivers are no part of a source, so a result that one excused counts only while that one is there."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._checkout = checkout_of(project)
        self._by_file: dict[str, Waivers | None] = {}

    def still_waive(self, excuse: Excuse) -> Answer:
        session, file = excuse.session, excuse.waives_file
        if self._checkout.is_source(session.header.source) is not Answer.YES:
            return Answer.UNKNOWN
        if file not in self._by_file:
            self._by_file[file] = self._read(file)
        waivers = self._by_file[file]
        if waivers is None:
            return Answer.UNKNOWN
        if excuse.inside:
            inner_names = map(self._project.test_name, excuse.inside)
            return Answer.of(all(waivers.find(name, session.tags) for name in inner_names))
        # A test outside the project is waived by its own id.
        names = (session.name_of(excuse.subject, self._project.base), excuse.subject)
        return Answer.of(any(waivers.find(name, session.tags) for name in names))

    def _read(self, file: str) -> Waivers | None:
        """None if it is not here, as a file that a shard was given with --waives-file may well not be."""
        path = self._project.root / file
        if path.is_file():
            return Waivers(self._project, WaivesFile.read(path).waivers)
        if path == self._project.own_waives_file:
            return Waivers(self._project, ())
        return None
