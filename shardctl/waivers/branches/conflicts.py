"""Finds waiver changes that collide: between each open branch and the base, and between the branches."""

from collections.abc import Iterator, Mapping, Sequence

from shardctl.config.project import Project
from shardctl.waivers.branches.against_base import AgainstBase
from shardctl.waivers.branches.base_log import BaseLog
from shardctl.waivers.branches.between_branches import BetweenBranches
from shardctl.waivers.branches.changes import Versions
from shardctl.waivers.branches.collisions import Collision, CollisionKind, Severity
from shardctl.waivers.branches.open_branches import OpenBranch, OpenBranches
from shardctl.waivers.branches.repository import WaivesRepository, open_repository


def find_collisions(
    project: Project, base: str, named: Sequence[str] = (), excluded: Sequence[str] = ()
) -> list[Collision]:
    """The collisions of all local and remote branches, gravest first; or just those of the `named` ones.

    A branch that fits a glob of `excluded`, or of the settings, counts only if it is named.
    """
    excluded = [*project.settings.waivers.exclude_branches, *excluded]
    with open_repository(project) as repository:
        tips = _checked_tips(repository, base, named)
        tips = _with_other_branches(tips, repository.branches(excluded))
        return _search(project, repository, base, tips, named)


def revived_tests(project: Project, repository: WaivesRepository, base: str, ref: str) -> list[str]:
    """The tests whose waivers `base` has removed, and that merging `ref` would waive again."""
    if not repository.blob(ref):
        return []
    tips = _checked_tips(repository, base, [ref])
    collisions = _search(project, repository, base, tips, named=[ref])
    return [collision.test for collision in collisions if collision.kind is CollisionKind.REVIVED]


def _checked_tips(repository: WaivesRepository, base: str, names: Sequence[str]) -> dict[str, str]:
    """A shallow clone, or a missing or unrelated ref, must not pass as free of collisions."""
    repository.refuse_shallow_clone()
    for name in names:
        repository.fork_point(base, name)
    return {name: repository.commit(name) for name in names}


def _with_other_branches(named_tips: Mapping[str, str], other_tips: Mapping[str, str]) -> dict[str, str]:
    """A branch is left out if an earlier one has the same tip."""
    tips = dict(named_tips)
    seen = set(tips.values())
    for name, tip in other_tips.items():
        if tip not in seen:
            tips[name] = tip
            seen.add(tip)
    return tips


def _search(
    project: Project, repository: WaivesRepository, base: str, tips: Mapping[str, str], named: Sequence[str]
) -> list[Collision]:
    branches = OpenBranches(repository, Versions(project), repository.commit(base), tips)
    gravest_first = list(Severity)
    return sorted(
        _collisions(branches, base, named),
        key=lambda collision: (gravest_first.index(collision.level), collision.test),
    )


def _collisions(branches: OpenBranches, base: str, named: Sequence[str]) -> Iterator[Collision]:
    log = BaseLog(branches)
    against_base = AgainstBase(branches, log, base)
    still_open = []
    for branch in branches.all:
        collisions = list(against_base.collisions(branch))
        if _is_left_over(branch, collisions, log, is_named=branch.name in named):
            continue
        still_open.append(branch)
        if not named or branch.name in named:
            yield from collisions
    for collision in BetweenBranches(branches, named).collisions(still_open):
        if named:
            # The other branch may never be merged, so it must not hold up the named one.
            yield collision._replace(level=Severity.NOTICE)
        else:
            yield collision


def _is_left_over(branch: OpenBranch, with_base: list[Collision], log: BaseLog, is_named: bool) -> bool:
    """Whether a branch seems to collide with the base only because it has landed, and was not deleted."""
    if not with_base or branch.unreadable_lines:
        return False
    # A named branch is about to be merged, so what would go wrong counts even if it has landed before.
    if is_named and any(collision.level is Severity.CONFLICT for collision in with_base):
        return False
    return log.has_landed(branch)
