"""Finds waiver changes that collide, between branches and the base, and among branches."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from shardctl.project import Project
from shardctl.waivers.branches import Branch, Branches
from shardctl.waivers.changes import Additions, Change, Key, Versions
from shardctl.waivers.history import History

_ADVICE = {
    "different-terms": "Agree on one bug and marker.",
    "removed-and-changed": "Find out whether the test is fixed. Then keep either the removal or the change.",
    "hidden-unwaive": "The test would stay waived. Narrow the wider waiver, or give up the unwaive.",
    "revived": "Merging would bring the waiver back. Unwaive it on the branch first.",
    "unreadable": "Mend the line; `shardctl waivers check` explains it.",
    "same-change": "Nothing breaks, but the work may be done twice.",
}


class Party(NamedTuple):
    branch: str
    commit: str
    action: str
    test: str
    marker: str | None
    bug: str | None


class Finding(NamedTuple):
    #: conflict, overlap, or notice: between the named branch and another open one.
    level: str
    kind: str
    test: str
    parties: list[Party]
    advice: str


def _kind(versions: Versions, one: Change, other: Change) -> str:
    if versions.same(one.new, other.new):
        return "same-change"
    return "different-terms" if one.new and other.new else "removed-and-changed"


class _Search:
    def __init__(
        self, project: Project, history: History, base: str, named: Sequence[str], others: bool
    ) -> None:
        self._history, self._base_name = history, base
        self._versions = Versions(project)
        for name in named:
            history.fork_point(base, name)  # a missing or unrelated ref must not pass as free of conflicts
        self._named = {name: history.commit(name) for name in named}
        tips = dict(self._named)
        seen = set(tips.values())
        for name, tip in history.branches().items() if others else ():
            if tip not in seen:
                tips[name] = tip
                seen.add(tip)
        self._remotes = history.remotes()
        self._branches = Branches(history, self._versions, history.commit(base), tips)

    def _party(self, name: str, commit: str, change: Change) -> Party:
        entry = change.entry
        return Party(
            name, commit[:9], change.verb, entry.subject, entry.marker, self._versions.bugs.label(entry)
        )

    def _side(self, branch: Branch, key: Key) -> Party:
        commit = self._branches.made_by(branch, key)
        return self._party(branch.name, commit.sha if commit else branch.tip, branch.changes[key])

    def _base_side(self, branch: Branch, key: Key) -> Party:
        latest = next(self._branches.base_events(key, branch.fork), None)
        commit = latest.commit.sha if latest else self._branches.base
        return self._party(self._base_name, commit, self._branches.base_changes(branch)[key])

    def _against_base(self, branch: Branch) -> Iterator[tuple[str, list[Party]]]:
        theirs = self._branches.base_changes(branch)
        for line in branch.bad_lines:
            yield "unreadable", [Party(branch.name, branch.tip[:9], "added", line, None, None)]
        for key, change in branch.changes.items():
            if key in theirs:
                yield (
                    _kind(self._versions, change, theirs[key]),
                    [self._side(branch, key), self._base_side(branch, key)],
                )
            elif not change.old and (removal := self._branches.removal_undone(branch, key)):
                undone = self._party(self._base_name, removal.sha, Change(change.new, []))
                yield "revived", [self._side(branch, key), undone]
        for removed, wider in Additions(theirs).hiding(branch.changes):
            yield "hidden-unwaive", [self._side(branch, removed), self._base_side(branch, wider)]
        for removed, wider in Additions(branch.changes).hiding(theirs):
            yield "hidden-unwaive", [self._base_side(branch, removed), self._side(branch, wider)]

    def _local_name(self, branch: Branch) -> str:
        remote, _, rest = branch.name.partition("/")
        return rest if remote in self._remotes else branch.name

    def _collide(self, one: Branch, key: Key, other: Branch, other_key: Key) -> bool:
        """Whether two branches made these changes independently, and one of them is asked about."""
        if self._named and one.name not in self._named and other.name not in self._named:
            return False
        twins = self._local_name(one) == self._local_name(other)
        if twins and (one.name == self._local_name(one) or other.name == self._local_name(other)):
            return False  # a branch and its own remote copy
        if one.commits.isdisjoint(other.commits):
            return True
        shared = self._branches.version(self._history.fork_point(one.tip, other.tip))
        held, same = self._versions.held, self._versions.same
        return not any(same(held(shared, k), b.changes[k].new) for b, k in ((one, key), (other, other_key)))

    def _among(self, branches: list[Branch]) -> Iterator[tuple[str, list[Party]]]:
        # What the base already has is no longer a branch's own change.
        by_key: dict[Key, list[Branch]] = {}
        for branch in branches:
            for key, change in branch.changes.items():
                if not self._versions.same(self._versions.held(self._branches.now, key), change.new):
                    by_key.setdefault(key, []).append(branch)
        found: dict[tuple[str, Key], dict[str, Party]] = {}

        def record(kind: str, *sides: tuple[Branch, Key]) -> None:
            if self._collide(*sides[0], *sides[1]):
                parties = found.setdefault((kind, sides[0][1]), {})
                parties.update(
                    {f"{b.name} {k}": self._side(b, k) for b, k in sides if f"{b.name} {k}" not in parties}
                )

        for key, rivals in by_key.items():
            for one, other in combinations(rivals, 2):
                record(_kind(self._versions, one.changes[key], other.changes[key]), (one, key), (other, key))
        adders = {key: [b for b in rivals if not b.changes[key].old] for key, rivals in by_key.items()}
        additions = Additions({key: rivals[0].changes[key] for key, rivals in adders.items() if rivals})
        for branch in branches:
            for removed, wider in additions.hiding(branch.changes):
                for adder in adders[wider] if branch in by_key.get(removed, ()) else ():
                    record("hidden-unwaive", (branch, removed), (adder, wider))
        yield from ((kind, list(parties.values())) for (kind, _), parties in found.items())

    def findings(self) -> Iterator[Finding]:
        def finding(kind: str, parties: list[Party], notice: bool = False) -> Finding:
            level = "notice" if notice else "overlap" if kind == "same-change" else "conflict"
            return Finding(level, kind, parties[0].test, parties, _ADVICE[kind])

        still_open = []
        for branch in self._branches.open:
            found = list(self._against_base(branch))
            # A named branch is about to be merged, so what would go wrong counts even if it landed before.
            harmless = branch.name not in self._named or all(kind == "same-change" for kind, _ in found)
            if found and harmless and not branch.bad_lines and self._branches.has_landed(branch):
                continue
            still_open.append(branch)
            if not self._named or branch.name in self._named:
                yield from (finding(*pair) for pair in found)
        yield from (finding(*pair, notice=bool(self._named)) for pair in self._among(still_open))


def find_conflicts(
    project: Project, history: History, base: str, named: Sequence[str] = (), others: bool = True
) -> list[Finding]:
    """With `named` branches, only what concerns them. Without `others`, only what they do to the base."""
    history.require_whole()
    findings = _Search(project, history, base, named, others).findings()
    return sorted(
        findings, key=lambda finding: (("conflict", "overlap", "notice").index(finding.level), finding.test)
    )
