"""How large each shard is, and what it runs on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shardctl.config.settings import Stage, Trigger
from shardctl.sharding.split import Split
from shardctl.stages.table import StageTable


class ShardSummary(NamedTuple):
    name: str
    stage: str
    tests: int
    #: In seconds, as is `timeout`.
    estimate: float
    platforms: Sequence[str]
    backend: str | None
    when: Trigger
    gpus: int | None
    nodes: int
    timeout: float | None


class StageSummary(NamedTuple):
    shards: list[ShardSummary]
    notes: list[str]


def summarize_stages(table: StageTable) -> Iterator[StageSummary]:
    """One stage at a time, since each may have to wait for pytest to collect."""
    table.names.require_stages()
    for stage in table.stages:
        split = table.split(stage)
        yield StageSummary(
            shards=[_summarize_shard(stage, split, group) for group in split.group_numbers],
            notes=[f"{stage.name}: {note}" for note in split.notes],
        )


def _summarize_shard(stage: Stage, split: Split, group: int) -> ShardSummary:
    return ShardSummary(
        name=split.options.destination.shard_name(group),
        stage=stage.name,
        tests=len(split.running(group)),
        estimate=split.estimates[group - 1],
        platforms=stage.platforms,
        backend=stage.backend,
        when=stage.when,
        gpus=stage.gpus,
        nodes=stage.nodes,
        timeout=stage.timeout,
    )
