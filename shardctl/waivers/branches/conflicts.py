"""Finds waiver changes that collide, between branches and the base, and among branches."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.suite.ids import containers
from shardctl.waivers.branches.changes import HIDDEN, UNCOVERED, Change, Key, Versions, crossings
from shardctl.waivers.branches.open_branches import Branch, Branches
from shardctl.waivers.branches.repository import WaivesRepository

_ADVICE = {
    "different-terms": "Agree on one bug, marker and until date.",
    "removed-and-changed": "Find out whether the test is fixed. Then keep either the removal or the change.",
    HIDDEN: "The test would stay waived. Narrow the other waiver, or give up the unwaive.",
    UNCOVERED: "Both sides waive the test, and the merge would not. Put its own waiver back.",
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
        self, project: Project, history: WaivesRepository, base: str, named: Sequence[str], others: bool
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
            elif not change.new and (addition := self._branches.addition_undone(branch, key)):
                undone = self._party(self._base_name, addition.sha, Change([], change.old))
                yield "removed-and-changed", [self._side(branch, key), undone]
        for kind, removed, other in crossings(self._versions, branch.changes, theirs):
            yield kind, [self._side(branch, removed), self._base_side(branch, other)]
        for kind, removed, other in crossings(self._versions, theirs, branch.changes):
            yield kind, [self._base_side(branch, removed), self._side(branch, other)]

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
        now, versions = self._branches.now, self._versions
        own = [
            {
                key: change
                for key, change in b.changes.items()
                if not versions.same(versions.held(now, key), change.new)
            }
            for b in branches
        ]
        by_name: dict[str, list[int]] = {}
        for number, changes in enumerate(own):
            for _, name in changes:
                by_name.setdefault(name, []).append(number)
        # Only branches that touch the same test, or one that contains it, can collide.
        pairs = {
            (one, other)
            for name, numbers in by_name.items()
            for scope in containers(name)
            for one, other in product(numbers, by_name.get(scope, ()))
            if one != other
        }
        found: dict[tuple[str, Key], dict[tuple[int, Key], None]] = {}
        for one, other in sorted(pairs):
            shared = sorted(own[one].keys() & own[other].keys(), key=str) if one < other else []
            clashes = [(_kind(versions, own[one][key], own[other][key]), key, key) for key in shared]
            for kind, key, other_key in (*clashes, *crossings(versions, own[one], own[other])):
                if self._collide(branches[one], key, branches[other], other_key):
                    found.setdefault((kind, key), {}).update(dict.fromkeys([(one, key), (other, other_key)]))
        for (kind, _), sides in found.items():
            yield kind, [self._side(branches[number], key) for number, key in sides]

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
    project: Project, history: WaivesRepository, base: str, named: Sequence[str] = (), others: bool = True
) -> list[Finding]:
    """With `named` branches, only what concerns them. Without `others`, only what they do to the base."""
    history.require_whole()
    findings = _Search(project, history, base, named, others).findings()
    return sorted(
        findings, key=lambda finding: (("conflict", "overlap", "notice").index(finding.level), finding.test)
    )
