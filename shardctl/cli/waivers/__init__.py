"""shardctl waivers"""

import click

from shardctl.cli.command_files import CommandFiles


@click.group(
    cls=CommandFiles,
    package=__name__,
    names=["audit", "check", "conflicts", "diff", "list", "merge", "overlay"],
)
def waivers() -> None:
    """List, check, merge and audit waives.txt.

    \b
    Example:
      shardctl waivers check --fix
    """
