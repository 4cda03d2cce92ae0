"""This branch's waivers beside another's: how they differ, and what they would be once merged."""

from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.waivers.branches.changes import Change, Versions
from shardctl.waivers.branches.conflicts import find_conflicts
from shardctl.waivers.branches.merge import Merged, merge
from shardctl.waivers.branches.repository import WaivesRepository
from shardctl.waivers.file import WaivesFile

WORK_TREE = "the work tree"


class Difference(NamedTuple):
    test: str
    #: The terms on each side; None where the test is not waived.
    left: str | None
    right: str | None
    #: What happened since the two forked, on which side, and the side that lacks it. None if both changed.
    action: str
    made_on: str | None
    port_to: str | None


def _at(project: Project, history: WaivesRepository, ref: str | None) -> WaivesFile:
    if ref is None:
        return WaivesFile.of(project)
    return WaivesFile(history.text(history.commit(ref)), f"{ref}:{history.path}")


def _sides(project: Project, history: WaivesRepository, ref: str, other: str | None) -> list[WaivesFile]:
    """The file where two refs forked, and at each of them. None is the work tree."""
    fork = WaivesFile(history.text(history.fork_point(ref, other or "HEAD")))
    sides = [_at(project, history, side) for side in (ref, other)]
    counts = [len(side.waivers) for side in sides]  # refuses a side with an unreadable line
    if not any(counts) and not fork.text and not project.waives_file.exists():
        raise ShardctlError(f"neither side has {history.path}. Name the file with --waives-file.")
    return [fork, *sides]


def own_changes(project: Project, history: WaivesRepository, base: str) -> list[Change]:
    """What the work tree has changed since it forked from `base`."""
    fork, _, here = _sides(project, history, base, None)
    versions = Versions(project)
    return list(versions.changes(versions.read(fork.lines), versions.read(here.lines)).values())


def differences(
    project: Project, history: WaivesRepository, left: str, right: str | None
) -> list[Difference]:
    versions = Versions(project)
    fork, old, new = (versions.read(file.lines) for file in _sides(project, history, left, right))
    # A waiver that one side cherry-picked, and the other has since removed, is no addition to port.
    ends = [(left, right or "HEAD"), (right or "HEAD", left)]
    searches = [
        find_conflicts(project, history, base, [ref], others=False) for base, ref in ends if history.blob(ref)
    ]
    stale = {finding.test for findings in searches for finding in findings if finding.kind == "revived"}
    found = []
    for key, change in versions.changes(old, new).items():
        terms = [versions.terms(side) if side else None for side in change]
        original = (change.old or change.new) if change.entry.subject in stale else versions.held(fork, key)
        if versions.same(original, change.old):
            origin: tuple[str, str | None, str | None] = (change.verb, right or WORK_TREE, left)
        elif versions.same(original, change.new):
            origin = (Change(change.new, change.old).verb, left, right or WORK_TREE)
        else:
            origin = ("changed", None, None)
        found.append(Difference(change.entry.subject, terms[0], terms[1], *origin))
    return found


def overlay(project: Project, history: WaivesRepository, ref: str) -> Merged:
    fork, theirs, ours = _sides(project, history, ref, None)
    return merge(project, fork, ours, theirs)
