"""Lets commands that are emitted together know of each other, so that a silent stage is noticed.

All 200 names in each of 200 commands would overflow a CI's matrix. So the stages stand in a ring, and each
command names its own stage and the next few, and says how many there are in all. A silent stage is then
named by one before it in the ring, or at least missed in the count.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from shardctl.config.shards import MAX_SPLITS
from shardctl.digests import digest
from shardctl.errors import ShardctlError

#: How many other stages a command names.
_NAMED = 8


@dataclass(frozen=True)
class Roster:
    """What one command knows of the stages that were emitted with it."""

    #: Of the names of all `total` stages.
    digest: str
    total: int
    #: The stages that it names, each with its number of shards.
    stages: Mapping[str, int]


def option_for(stage: str, stages: Mapping[str, int]) -> str:
    """`DIGEST,TOTAL,NAME/SHARDS,...`, for one of `stages`, which gives each stage's number of shards."""
    names = list(stages)
    position = names.index(stage)
    ring = names[position:] + names[:position]
    named = [f"{name}/{stages[name]}" for name in ring[: _NAMED + 1]]
    return ",".join([digest(names), str(len(names)), *named])


def from_option(text: str) -> Roster:
    try:
        names_digest, total, *named = text.split(",")
        stages = {}
        for entry in named:
            name, shards = entry.split("/")
            stages[name] = min(int(shards), MAX_SPLITS)
        return Roster(names_digest, int(total), stages)
    except ValueError:
        raise ShardctlError(f"--shardctl-roster={text} is not as shardctl emitted it.") from None


def named_groups(rosters: Iterable[Roster]) -> dict[str | None, range]:
    """The groups of each stage that any of these rosters names."""
    groups: dict[str | None, range] = {}
    for roster in rosters:
        for stage, splits in roster.stages.items():
            groups[stage] = range(1, splits + 1)
    return groups


def count_unnamed(rosters: Iterable[Roster]) -> list[int]:
    """For each ring with stages that none of these rosters names, the number of such stages."""
    named: dict[str, set[str]] = defaultdict(set)
    totals: dict[str, int] = defaultdict(int)
    for roster in rosters:
        named[roster.digest].update(roster.stages)
        totals[roster.digest] = max(totals[roster.digest], roster.total)
    return [total - len(named[ring]) for ring, total in totals.items() if len(named[ring]) < total]
