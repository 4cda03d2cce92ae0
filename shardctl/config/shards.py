"""The words for shards that every layer shares."""

from shardctl.enums import StrEnum

MAX_SPLITS = 10_000


class Algorithm(StrEnum):
    #: These two are pytest-split's own.
    LEAST_DURATION = "least_duration"
    CHUNKS = "duration_based_chunks"
    SETUP_AWARE = "setup_aware"


def shard_name(stage: str | None, group: int) -> str:
    return f"{stage or 'shard'}-{group}"
