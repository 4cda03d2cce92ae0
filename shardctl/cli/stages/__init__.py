"""shardctl stages"""

import click

from shardctl.cli.command_files import CommandFiles


@click.group(cls=CommandFiles, package=__name__, names=["affected", "check", "list"])
def stages() -> None:
    """List and check the stages of shardctl.yaml.

    \b
    Example:
      shardctl stages list
    """
