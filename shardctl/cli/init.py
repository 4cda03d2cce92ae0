"""init."""

import click

from shardctl.cli import common
from shardctl.project import Project


@click.command()
def init() -> None:
    """Add shardctl.yaml, waives.txt, the commit hook and the merge driver.

    Safe to repeat. Git does not copy hooks or drivers, so run it once in every clone.

    \b
    Example:
      shardctl init
    """
    from shardctl.waivers.install import install

    changed = False
    for change in install(Project()):  # one by one, since the last step may fail
        common.print_lines([change])
        changed = True
    if not changed:
        common.print_lines(["everything is already set up"])
