"""Decides whether passes from elsewhere, or from earlier, say anything about a waiver in this checkout.

A pass is relevant if it is of this very code, or of a commit that HEAD descends from. A fix that passed on
another branch, or in someone's work tree, is not in this checkout. An earlier pass also loses its worth if
the waiver has since been removed and added again, for then the test has broken anew.
"""

from typing import NamedTuple

from shardctl.checkout.source import Answer, checkout_of
from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.results.session import Session
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import path_of
from shardctl.waivers.branches.changes import Versions, WaiverKey
from shardctl.waivers.branches.repository import open_repository


class _SinceCommit(NamedTuple):
    """What has happened since an earlier commit of this branch."""

    removed_waivers: frozenset[WaiverKey]
    #: StageOrShard as waivers name them.
    changed_files: frozenset[str]


class Relevance:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._checkout = checkout_of(project)
        self._versions = Versions(project)
        self._since_commit: dict[str, _SinceCommit | None] = {}

    def objection(self, session: Session, waiver: Entry) -> str | None:
        """Why a session's passes say nothing about a waiver, in words that follow the session's name."""
        since = self._since(session)
        if since is None:
            if self._is_of_this_code(session):
                return None
            source = session.header.source
            return f"is of {source}, which is not in the history that this clone has of its branch"
        if self._versions.key(waiver) in since.removed_waivers:
            return "is from before this waiver was removed and added again"
        return None

    def ran_current_file(self, session: Session, name: str) -> bool:
        """Whether a session that meets no objection ran a test's file as it is in this checkout."""
        since = self._since(session)
        if since is None or self._is_of_this_code(session):
            return True
        return path_of(name) not in since.changed_files

    def _is_of_this_code(self, session: Session) -> bool:
        return self._checkout.is_source(session.header.source) is Answer.YES

    def _since(self, session: Session) -> _SinceCommit | None:
        """None unless this clone shows that HEAD descends from the session's commit."""
        commit = session.header.source.commit
        if not commit:
            return None
        if commit not in self._since_commit:
            self._since_commit[commit] = self._ask_git(commit)
        return self._since_commit[commit]

    def _ask_git(self, commit: str) -> _SinceCommit | None:
        try:
            with open_repository(self._project) as repository:
                sha = repository.commit(commit)
                if repository.merge_base(sha, "HEAD") != sha:
                    return None
                edits = list(repository.edits(f"{sha}..HEAD"))
                changed_files = repository.changed_since(sha, self._project.base)
        except ShardctlError:
            return None
        removed: set[WaiverKey] = set()
        for _, old_lines, new_lines in edits:
            changes = self._versions.changes(self._versions.read(old_lines), self._versions.read(new_lines))
            removed.update(key for key, change in changes.items() if not change.new)
        return _SinceCommit(frozenset(removed), frozenset(changed_files))
