"""Lets commands that are emitted together know of each other, so that a silent stage is noticed."""

from collections.abc import Mapping

from shardctl.config.shards import MAX_SPLITS
from shardctl.digests import digest
from shardctl.errors import ShardctlError
from shardctl.results.session import Roster

#: Each command names the next stages in a ring. All 200 names in all 200 commands would overflow a matrix.
_NAMED = 8


def option_for(stage: str, stages: Mapping[str, int]) -> str:
    """`DIGEST,TOTAL,NAME/SHARDS,...`, for one of `stages`, which gives each stage's number of shards."""
    names = list(stages)
    at = names.index(stage)
    ring = [*names[at:], *names[:at]][: _NAMED + 1]
    return ",".join([digest(names), str(len(names)), *(f"{name}/{stages[name]}" for name in ring)])


def from_option(text: str) -> Roster:
    try:
        own_digest, total, *named = text.split(",")
        stages = {name: min(int(shards), MAX_SPLITS) for name, shards in (one.split("/") for one in named)}
        return Roster(own_digest, int(total), stages)
    except ValueError:
        raise ShardctlError(f"--shardctl-roster={text} is not as shardctl emitted it.") from None
