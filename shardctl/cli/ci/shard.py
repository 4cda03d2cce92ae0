"""shardctl ci shard"""

import sys

import click

from shardctl.cli import output
from shardctl.cli.ci.folder import pipeline_folder
from shardctl.pipeline.folder import Pipeline
from shardctl.tasks.ci.shard import ShardJob


@click.command()
@click.argument("name")
@pipeline_folder
def shard(name: str, pipeline: Pipeline) -> None:
    """Run one shard of the pipeline's plan, and exit as its pytest does.

    \b
    Example:
      shardctl ci shard shard-2
    """
    job = ShardJob(pipeline, name)
    output.note(*job.command.notes, job.command.shell)
    sys.exit(job.run())
