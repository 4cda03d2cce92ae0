"""Decides whether passes from elsewhere, or from earlier, say anything about a waiver in this checkout."""

from typing import NamedTuple

from shardctl.checkout.source import Checkout
from shardctl.errors import ShardctlError
from shardctl.project import Project
from shardctl.results.model import Session
from shardctl.waivers.changes import Key, Versions
from shardctl.waivers.grammar import Entry


class _Past(NamedTuple):
    """A commit, as HEAD sees it."""

    #: None if this clone cannot tell.
    is_ancestor: bool | None = None
    removed_since: frozenset[Key] = frozenset()


class Relevance:
    def __init__(self, project: Project) -> None:
        self._project, self._checkout, self._versions = project, Checkout.of(project), Versions(project)
        self._pasts = {"": _Past()}

    def _look_up(self, commit: str) -> _Past:
        from shardctl.waivers.history import open_history

        try:
            with open_history(self._project) as history:
                sha = history.commit(commit)
                if history.merge_base(sha, "HEAD") != sha:
                    return _Past(None if history.is_shallow else False)
                edits = list(history.edits(f"{sha}..HEAD"))
        except ShardctlError:
            return _Past()
        removed: set[Key] = set()
        for _, old_lines, new_lines in edits:
            changes = self._versions.changes(self._versions.read(old_lines), self._versions.read(new_lines))
            removed.update(key for key, change in changes.items() if not change.new)
        return _Past(True, frozenset(removed))

    def objection(self, session: Session, waiver: Entry) -> str | None:
        """A fix that passed on another branch, or in someone's work tree, is not in this checkout."""
        source = session.header.source
        if source.commit not in self._pasts:
            self._pasts[source.commit] = self._look_up(source.commit)
        past = self._pasts[source.commit]
        if self._versions.key(waiver) in past.removed_since:
            return "is from before this waiver was removed and added again"
        if past.is_ancestor or self._checkout.is_source(source) is not False:
            return None
        on_this_branch = source.commit and source.branch and source.branch == self._checkout.source.branch
        if past.is_ancestor is None and on_this_branch:
            return None
        return f"is of {source}, which is not in this branch's history"
