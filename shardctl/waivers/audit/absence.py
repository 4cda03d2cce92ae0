"""Whether a waived test is gone, by its file, by what pytest collects here, and by the results."""

from typing import NamedTuple

from shardctl.checkout.source import Answer, checkout_of
from shardctl.config.project import Project
from shardctl.results.ledger import Ledger
from shardctl.results.session import Session
from shardctl.suite.existence.collected import CollectedTests
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import containers, path_of
from shardctl.suite.mapped_entries import MappedEntries
from shardctl.waivers.matching import Waivers


class Absence(NamedTuple):
    why: str
    #: The test is on no machine, and not merely missing from this one.
    is_certain: bool


class AbsenceCheck:
    """Any sight of a test in this code, by pytest here or in the results, outweighs what its file shows."""

    def __init__(
        self, project: Project, ledger: Ledger, collected: CollectedTests, is_whole_suite: bool
    ) -> None:
        """Only a collection of the whole suite can show that a test is absent."""
        self._project = project
        self._collected = collected
        self._is_whole_suite = is_whole_suite
        #: The tests that have a result, with all that contains them.
        self._ran_in_any_code: set[str] = set()
        #: The same, less the results that are known to be of other code.
        self._ran_in_this_code: set[str] = set()
        for session in ledger.sessions:
            names = _names_that_ran(project, session)
            self._ran_in_any_code |= names
            if checkout_of(project).is_source(session.header.source) is not Answer.NO:
                self._ran_in_this_code |= names
        self._mapped_that_ran = MappedEntries(project, self._ran_in_any_code)

    def absence_of(self, waiver: Entry) -> Absence | None:
        """None if nothing suggests that the waiver's test is gone."""
        name = self._project.test_name(waiver.test)
        if name in self._ran_in_this_code or self._collected.has(name):
            return None
        if why := source_tree(self._project).missing(name):
            return Absence(why, is_certain=True)
        if self._mapped_that_ran.around(name):
            return None
        if self._would_be_collected_here(waiver, name) and (why := self._collected.missing(name)):
            is_certain = self._collected.is_certainly_gone(name) and not self._project.is_mapped(waiver.test)
            return Absence(why, is_certain)
        return None

    def _would_be_collected_here(self, waiver: Entry, name: str) -> bool:
        """Another platform may collect tests that this one does not."""
        return (
            self._is_whole_suite
            and name not in self._ran_in_any_code
            and waiver.applies_on(self._project.machine_tags)
        )


def _names_that_ran(project: Project, session: Session) -> set[str]:
    names: set[str] = set()
    for result in session.results:
        names.update(containers(session.name_of(result.id, project.base)))
    return names


def files_in_doubt(waivers: Waivers) -> set[str]:
    """The files that are here, and that seem to lack a waived test."""
    tree = source_tree(waivers.project)
    return {path_of(name) for name in waivers.by_name if tree.has_file(name) and tree.missing(name)}
