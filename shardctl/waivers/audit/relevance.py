"""Decides whether passes from elsewhere, or from earlier, say anything about a waiver in this checkout."""

from typing import NamedTuple

from shardctl.checkout.source import Answer, checkout_of
from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.results.session import Session
from shardctl.suite.grammar import Entry
from shardctl.suite.ids import path_of
from shardctl.waivers.branches.changes import Key, Versions
from shardctl.waivers.branches.repository import open_repository


class _Past(NamedTuple):
    """What has happened since an earlier commit of this branch."""

    removed_waivers: frozenset[Key]
    #: Named as waivers name them.
    changed_files: frozenset[str]


class Relevance:
    def __init__(self, project: Project) -> None:
        self._project, self._checkout, self._versions = project, checkout_of(project), Versions(project)
        self._pasts: dict[str, _Past | None] = {"": None}

    def _look_up(self, commit: str) -> _Past | None:

        try:
            with open_repository(self._project) as history:
                sha = history.commit(commit)
                if history.merge_base(sha, "HEAD") != sha:
                    return None
                edits = list(history.edits(f"{sha}..HEAD"))
                changed = history.changed_since(sha, self._project.base)
        except ShardctlError:
            return None
        removed: set[Key] = set()
        for _, old_lines, new_lines in edits:
            changes = self._versions.changes(self._versions.read(old_lines), self._versions.read(new_lines))
            removed.update(key for key, change in changes.items() if not change.new)
        return _Past(frozenset(removed), frozenset(changed))

    def _past(self, session: Session) -> _Past | None:
        """None unless this clone shows that HEAD descends from the session's commit."""
        commit = session.header.source.commit
        if commit not in self._pasts:
            self._pasts[commit] = self._look_up(commit)
        return self._pasts[commit]

    def objection(self, session: Session, waiver: Entry) -> str | None:
        """A fix that passed on another branch, or in someone's work tree, is not in this checkout."""
        source, past = session.header.source, self._past(session)
        if past and self._versions.key(waiver) in past.removed_waivers:
            return "is from before this waiver was removed and added again"
        if past is None and self._checkout.is_source(source) is not Answer.YES:
            return f"is of {source}, which is not in the history that this clone has of its branch"
        return None

    def is_of_todays_test(self, session: Session, name: str) -> bool:
        past = self._past(session)
        if past is None or self._checkout.is_source(session.header.source) is Answer.YES:
            return True
        return path_of(name) not in past.changed_files
