"""Tells `verify` about the checkout that it runs in: its source, and the waivers that it still has."""

from shardctl.checkout.source import Checkout
from shardctl.files import relative
from shardctl.project import Project
from shardctl.results.model import Result, Session
from shardctl.results.question import Question
from shardctl.waivers.matching import Waivers
from shardctl.waivers.trials import name_of


def question_here(project: Project) -> Question:
    """Waivers are no part of a source, so a result that one excused counts only while that one is there."""
    checkout, own_file = Checkout.of(project), relative(project.waives_file, project.root)

    def is_unwaived(session: Session, result: Result) -> bool:
        used = result.details.waiver
        if used is None or used.file != own_file or not checkout.is_source(session.header.source):
            return False
        name = name_of(project, session, result.id)
        waivers = Waivers.of(project)
        return not (waivers.find(name, session.tags) or waivers.find(result.id, session.tags))

    return Question(source=checkout.source, is_source=checkout.is_source, is_unwaived=is_unwaived)
