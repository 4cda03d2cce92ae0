"""shardctl init"""

import click

from shardctl.cli import output
from shardctl.config.project import Project
from shardctl.tasks.init import install


@click.command()
def init() -> None:
    """Add shardctl.yaml, waives.txt, the commit hook and the merge driver.

    Safe to repeat. Git does not copy hooks or drivers, so run it once in every clone.

    \b
    Example:
      shardctl init
    """
    changed = False
    for change in install(Project()):  # one by one, since the last step may fail
        output.print_lines([change])
        changed = True
    if not changed:
        output.print_lines(["everything is already set up"])
