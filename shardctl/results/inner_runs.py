"""Tells the JUnit XML of a pytest that a mapped entry has started from that of a shard."""

from collections.abc import Sequence
from dataclasses import replace

from shardctl.config.project import Project
from shardctl.results.session import Session
from shardctl.suite.mapped_entries import MappedEntries
from shardctl.suite.naming import as_mapped


def with_inner_runs_marked(project: Project, sessions: Sequence[Session]) -> list[Session]:
    """They count as only found: their entry answers for them, and their tests are no part of the suite."""
    if not project.settings.entries:
        return list(sessions)
    names = {session: _names(project, session) for session in sessions}
    collected = {name for own in names.values() for name in own if not project.is_mapped(name)}
    entries = MappedEntries(project, collected)

    def is_inner(name: str) -> bool:
        return project.is_mapped(name) and (
            project.test_name(name) in collected or bool(entries.around(name))
        )

    marked = []
    for session, own in names.items():
        if session.is_junit and own and all(map(is_inner, own)):
            session = replace(session, was_only_found=True)
        marked.append(session)
    return marked


def _names(project: Project, session: Session) -> list[str]:
    return [as_mapped(project, session.name_of(test, project.base)) for test in session.collected.tests]
