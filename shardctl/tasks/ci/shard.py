"""One of a pipeline's shards, as the CI job that it is."""

import os
import subprocess

from shardctl.commands.build import CommandBuilder
from shardctl.commands.command import Command
from shardctl.files import write_atomic
from shardctl.jobs.ending import SIGNAL_EXIT_BASE
from shardctl.pipeline.folder import Pipeline
from shardctl.results.load import EXIT_STATUS
from shardctl.sharding.request import Request
from shardctl.tasks.requests import inputs_of, split_of


class ShardJob:
    def __init__(self, pipeline: Pipeline, name: str) -> None:
        shard = pipeline.shard(name)
        split = split_of(inputs_of(Request(plan=pipeline.folder / shard.plan, group=shard.group)))
        self._results = pipeline.results / split.options.destination.file_name(shard.group)
        self.command: Command = CommandBuilder(split, record=str(self._results), combine=True).build(
            shard.group
        )

    def run(self) -> int:
        """Gives pytest's exit status, and leaves it for `verify`: a record cannot tell of a late crash."""
        status = subprocess.run(self.command.argv, env={**os.environ, **self.command.env}).returncode
        if status < 0:
            status = SIGNAL_EXIT_BASE - status
        write_atomic(self._results / EXIT_STATUS, f"{status}\n")
        return status
