"""How the waivers of two refs differ, and which of the two lacks each change.

Where the two differ, the side that still has a waiver as it was at their fork lacks the other's change.
"""

from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.suite.grammar import Entry
from shardctl.waivers.branches.changes import Action, Change, Versions
from shardctl.waivers.branches.compare import read_forked_files
from shardctl.waivers.branches.conflicts import revived_tests
from shardctl.waivers.branches.repository import open_repository

WORK_TREE = "the work tree"


class Difference(NamedTuple):
    """The fields are the keys of the JSON output."""

    test: str
    #: The terms on each side. None where the test is not waived.
    left: str | None
    right: str | None
    #: What has happened to the waiver since the two forked.
    action: Action
    #: The side that did it, and the side that lacks it. Both are None if both sides changed the waiver.
    made_on: str | None
    port_to: str | None


def differences(project: Project, left: str, right: str | None) -> list[Difference]:
    """Without `right`, that side is the work tree."""
    right_ref = right or "HEAD"
    with open_repository(project) as repository:
        files = read_forked_files(project, repository, left, right)
        revived = {
            *revived_tests(project, repository, base=left, ref=right_ref),
            *revived_tests(project, repository, base=right_ref, ref=left),
        }
    versions = Versions(project)
    at_fork = versions.read(files.fork.lines)
    on_left = versions.read(files.left.lines)
    on_right = versions.read(files.right.lines)
    found = []
    for key, change in versions.changes(on_left, on_right).items():
        if change.entry.subject in revived:
            # The fork lacks the waiver, but both sides had it since. What needs porting is its removal.
            original = change.old or change.new
        else:
            original = versions.waivers(at_fork, key)
        found.append(_difference(versions, original, change, left, right or WORK_TREE))
    return found


def _difference(
    versions: Versions, original: list[Entry], left_to_right: Change, left: str, right: str
) -> Difference:
    """`original` is what both sides started from."""
    on_left, on_right = left_to_right
    test = left_to_right.entry.subject
    left_terms = _terms(versions, on_left)
    right_terms = _terms(versions, on_right)
    if versions.same_terms(original, on_left):
        return Difference(test, left_terms, right_terms, left_to_right.action, made_on=right, port_to=left)
    if versions.same_terms(original, on_right):
        action = left_to_right.reversed().action
        return Difference(test, left_terms, right_terms, action, made_on=left, port_to=right)
    return Difference(test, left_terms, right_terms, Action.CHANGED, made_on=None, port_to=None)


def _terms(versions: Versions, waivers: list[Entry]) -> str | None:
    if not waivers:
        return None
    return versions.describe_terms(waivers)
