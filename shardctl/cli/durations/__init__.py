"""shardctl durations"""

import click

from shardctl.cli.command_files import CommandFiles


@click.group(cls=CommandFiles, package=__name__, names=["check", "update"])
def durations() -> None:
    """Keep the durations file fresh.

    \b
    Example:
      shardctl durations update results/
    """
