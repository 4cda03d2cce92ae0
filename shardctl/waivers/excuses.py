"""Tells `verify` about the checkout that it runs in: its source, and the waivers that it still has."""

from functools import cache, partial

from shardctl.checkout.source import Checkout
from shardctl.project import Project
from shardctl.results.model import Result, Session
from shardctl.results.question import Question
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers
from shardctl.waivers.trials import name_of


def _waivers_in(project: Project, file: str) -> Waivers | None:
    """A file that a shard was given with --waives-file may not be on this machine."""
    path = project.root / file
    if path.is_file():
        return Waivers(project, WaivesFile.read(path).waivers)
    return Waivers(project, ()) if path == project.own_waives_file else None


def question_here(project: Project) -> Question:
    """Waivers are no part of a source, so a result that one excused counts only while that one is there."""
    checkout, waivers_in = Checkout.of(project), cache(partial(_waivers_in, project))

    def is_waived(session: Session, result: Result) -> bool | None:
        used = result.details.waiver
        waivers = used and checkout.is_source(session.header.source) and waivers_in(used.file)
        if not waivers:
            return None
        names = (name_of(project, session, result.id), result.id)  # the second, for tests outside the project
        return any(waivers.find(name, session.tags) for name in names)

    state = checkout.state
    return Question(
        source=state.source,
        is_source=checkout.is_source,
        edited=state.edited,
        written=state.written,
        is_waived=is_waived,
    )
