"""Tells `verify` about the checkout that it runs in: its source, and the waivers that it still has."""

from functools import cache, partial

from shardctl.checkout.source import Answer, checkout_of
from shardctl.config.project import Project
from shardctl.results.ledger import Posting
from shardctl.results.question import Question
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers


def _waivers_in(project: Project, file: str) -> Waivers | None:
    """A file that a shard was given with --waives-file may not be on this machine."""
    path = project.root / file
    if path.is_file():
        return Waivers(project, WaivesFile.read(path).waivers)
    return Waivers(project, ()) if path == project.own_waives_file else None


def question_here(project: Project) -> Question:
    """Waivers are no part of a source, so a result that one excused counts only while that one is there."""
    checkout, waivers_in = checkout_of(project), cache(partial(_waivers_in, project))

    def is_waived(posting: Posting) -> Answer:
        session, result = posting
        used = result.details.waiver
        if used is None or checkout.is_source(session.header.source) is not Answer.YES:
            return Answer.UNKNOWN
        waivers = waivers_in(used.file)
        if waivers is None:
            return Answer.UNKNOWN
        names = (session.name_of(result.id, project.base), result.id)  # the id, for tests outside the project
        return Answer.of(any(waivers.find(name, session.tags) for name in names))

    state = checkout.state
    return Question(
        source=state.source,
        is_source=checkout.is_source,
        edited=state.edited,
        written=state.written,
        is_waived=is_waived,
    )
