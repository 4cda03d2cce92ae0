"""How large each shard is, and what it runs on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shardctl.config.settings import Stage, Trigger
from shardctl.sharding.overview import ShardSize, shard_sizes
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
    machine_hours: float | None
    gpu_hours: float | None


class StageSummary(NamedTuple):
    shards: list[ShardSummary]
    notes: list[str]


def summarize_stages(table: StageTable) -> Iterator[StageSummary]:
    """One stage at a time, since each may have to wait for pytest to collect."""
    table.names.require_stages()
    for stage in table.stages:
        split = table.split(stage)
        yield StageSummary(
            shards=[_summarize_shard(stage, size) for size in shard_sizes(split)],
            notes=[f"{stage.name}: {note}" for note in split.notes],
        )


def _summarize_shard(stage: Stage, size: ShardSize) -> ShardSummary:
    return ShardSummary(
        name=size.name,
        stage=stage.name,
        tests=size.tests,
        estimate=size.estimate,
        platforms=stage.platforms,
        backend=stage.backend,
        when=stage.when,
        gpus=stage.gpus,
        nodes=stage.nodes,
        timeout=stage.timeout,
        machine_hours=size.machine_hours,
        gpu_hours=size.gpu_hours,
    )
