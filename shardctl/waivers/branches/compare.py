"""Reads waives.txt at two refs and where they forked, which is what any comparison of the two starts from."""

from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.waivers.branches.changes import Change, Versions
from shardctl.waivers.branches.repository import WaivesRepository
from shardctl.waivers.file import WaivesFile


class ForkedFiles(NamedTuple):
    fork: WaivesFile
    left: WaivesFile
    right: WaivesFile


def read_forked_files(
    project: Project, repository: WaivesRepository, left: str, right: str | None = None
) -> ForkedFiles:
    """Without `right`, that side is the work tree. Neither side may have a line that cannot be read."""
    fork = repository.fork_point(left, right or "HEAD")
    fork_file = WaivesFile(repository.text(fork))
    left_file = _file_at(project, repository, left)
    right_file = _file_at(project, repository, right)
    waivers = left_file.waivers + right_file.waivers  # raises an error for an unreadable line
    if not waivers and not fork_file.text and not project.waives_file.exists():
        raise ShardctlError(f"neither side has {repository.path}. Name the file with --waives-file.")
    return ForkedFiles(fork_file, left_file, right_file)


def _file_at(project: Project, repository: WaivesRepository, ref: str | None) -> WaivesFile:
    if ref is None:
        return WaivesFile.of(project)
    return WaivesFile(repository.text(repository.commit(ref)), name=f"{ref}:{repository.path}")


def own_changes(project: Project, repository: WaivesRepository, base: str) -> list[Change]:
    """What the work tree has changed since it forked from `base`."""
    files = read_forked_files(project, repository, base)
    versions = Versions(project)
    at_fork = versions.read(files.fork.lines)
    in_work_tree = versions.read(files.right.lines)
    return list(versions.changes(at_fork, in_work_tree).values())
