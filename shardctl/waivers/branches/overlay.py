"""The work tree's waivers as they would be once merged with a ref."""

from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.waivers.branches.compare import read_forked_files
from shardctl.waivers.branches.conflicts import revived_tests
from shardctl.waivers.branches.merge import Merged, merge
from shardctl.waivers.branches.repository import open_repository


class Overlay(NamedTuple):
    merged: Merged
    #: The tests that the merge waives although the ref has removed their waivers.
    revived: list[str]


def overlay_with(project: Project, ref: str) -> Overlay:
    with open_repository(project) as repository:
        files = read_forked_files(project, repository, ref)
        return Overlay(
            merged=merge(project, base=files.fork, ours=files.right, theirs=files.left, lenient=True),
            revived=revived_tests(project, repository, base=ref, ref="HEAD"),
        )
