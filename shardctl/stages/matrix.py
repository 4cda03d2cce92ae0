"""Shards as jobs for `strategy.matrix` in GitHub Actions."""

import math
from typing import NamedTuple

from shardctl.commands.build import CommandBuilder
from shardctl.commands.command import Command
from shardctl.config.settings import Stage
from shardctl.errors import ShardctlError
from shardctl.results.machine_time import Hardware
from shardctl.sharding.destination import Destination
from shardctl.stages.bot import Decision
from shardctl.stages.table import StageTable

MAX_JOBS = 256  # GitHub's own limit
DEFAULT_TIMEOUT_MINUTES = 360  # GitHub's own default


class MatrixJob(NamedTuple):
    #: The shard's name.
    stage: str
    group: int
    command: str
    tests: int
    #: Empty if it has none.
    platform: str
    gpus: int
    nodes: int
    #: In minutes.
    timeout: int


class Matrix(NamedTuple):
    jobs: list[MatrixJob]
    #: The decision's notes too, since a matrix has no place for them.
    notes: list[str]


def matrix_of(table: StageTable, decision: Decision, record: str | None) -> Matrix:
    """`record` is the folder that the jobs record their results into."""
    refuse_too_many(len(decision.shards))
    chosen = table.names.matching(decision.shards)
    splits_by_stage = {shards.stage.name: shards.stage.splits for shards in chosen}
    lift_waivers = [f"--shardctl-run-bug={bug}" for bug in decision.comment.options.bug]

    jobs = []
    notes = list(decision.notes)
    for shards in chosen:
        stage = shards.stage
        split = table.split(stage)
        builder = CommandBuilder(split, record=record, stages=splits_by_stage)
        for group in shards.groups:
            command = builder.build(group, more=lift_waivers)
            jobs.append(job_of(command, split.options.destination))
            notes += [f"{stage.name}: {note}" for note in command.notes]
    if decision.partial and jobs:
        notes.append("this run is partial.")
    return Matrix(jobs, list(dict.fromkeys(notes)))


def refuse_too_many(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise ShardctlError(f"a matrix holds at most {MAX_JOBS} jobs, and this run has {jobs}.")


def job_of(command: Command, destination: Destination) -> MatrixJob:
    hardware = Hardware.of(destination.declared_stage)
    return MatrixJob(
        stage=command.name,
        group=command.group,
        command=command.shell,
        tests=command.tests,
        platform=destination.platform,
        gpus=hardware.gpus or 0,
        nodes=hardware.nodes,
        timeout=timeout_minutes(destination.declared_stage),
    )


def timeout_minutes(stage: Stage | None) -> int:
    if stage and stage.timeout:
        return math.ceil(stage.timeout / 60)
    return DEFAULT_TIMEOUT_MINUTES
