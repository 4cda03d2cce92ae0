"""Commits as `git log` prints them, and the graph that their parents make."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

#: The option that makes `git log` print what `parse_log` reads. A NUL byte starts each commit.
LOG_FORMAT = "--format=%x00%H %ct %P|%s"


class Commit(NamedTuple):
    sha: str
    #: When it was committed, in seconds since 1970.
    time: int
    parents: list[str]
    subject: str


class LogEntry(NamedTuple):
    commit: Commit
    #: Empty unless the log was asked for patches.
    patch: str


def parse_log(log: str) -> Iterator[LogEntry]:
    for entry in log.split("\0")[1:]:
        first_line, _, patch = entry.partition("\n")
        facts, _, subject = first_line.partition("|")
        sha, time, *parents = facts.split()
        yield LogEntry(Commit(sha, int(time), parents, subject), patch)


def reachable(start: str, graph: Mapping[str, Commit]) -> set[str]:
    """A commit and its ancestors. Where the graph ends, the parents just outside it are the last to count."""
    seen = {start}
    pending = [start]
    while pending:
        commit = graph.get(pending.pop())
        if commit is None:
            continue
        for parent in commit.parents:
            if parent not in seen:
                seen.add(parent)
                pending.append(parent)
    return seen
