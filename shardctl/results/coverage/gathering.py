"""Finds the coverage that some shards' sessions have left."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.results.coverage.session_data import Description, SessionCoverage
from shardctl.results.session import Session
from shardctl.results.verdict import ShardResults


class Part(NamedTuple):
    """One session's part of the whole."""

    data_file: Path
    description: Description


class Gathered(NamedTuple):
    parts: list[Part]
    #: The shards with a session that ran tests and left no data, and those of them in which none left any.
    gaps: list[ShardResults]
    without_data: list[ShardResults]


def gather(shards: Sequence[ShardResults]) -> Gathered:
    gathered = Gathered(parts=[], gaps=[], without_data=[])
    for shard in shards:
        found = {session: _part_of(session) for session in _counting_sessions(shard)}
        own = [part for part in found.values() if part]
        gathered.parts.extend(own)
        if any(session.results and not part for session, part in found.items()):
            gathered.gaps.append(shard)
            if not own:
                gathered.without_data.append(shard)
    return gathered


def _counting_sessions(shard: ShardResults) -> list[Session]:
    """All but those whose every result a later attempt has replaced."""
    if len(shard.sessions) == 1:
        return shard.sessions
    standing = set(map(id, shard.results))
    return [one for one in shard.sessions if not one.results or not standing.isdisjoint(map(id, one.results))]


def _part_of(session: Session) -> Part | None:
    own = SessionCoverage.in_folder(Path(session.file).absolute().parent, session.header.session)
    if description := own.description():
        return Part(own.data_file, description)
    return None
