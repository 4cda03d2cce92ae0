"""shardctl ci"""

import click

from shardctl.cli.command_files import CommandFiles


@click.group(cls=CommandFiles, package=__name__, names=["plan", "shard", "report"])
def ci() -> None:
    """The jobs of the pipeline that `init --ci` writes. Each hands its folder on to the next.

    \b
    Example:
      shardctl ci plan --splits 4
    """
