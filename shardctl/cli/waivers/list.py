"""shardctl waivers list"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.tasks.list_waivers import list_waivers
from shardctl.text import comma_separated
from shardctl.waivers.matching import waivers_of


@click.command("list")
@click.option("--bug", help="Only this bug's waivers.")
@click.option(
    "--platform", "platforms", metavar="TAG", multiple=True, help="Only those that apply on this platform."
)
@options.waives_file
@options.formats("text", "json")
def list_command(bug: str | None, platforms: tuple[str, ...], waives_file: str | None, style: str) -> None:
    """Print the waivers.

    \b
    Example:
      shardctl waivers list --platform H100 --format json
    """
    waivers = waivers_of(Project(waives_file=waives_file))
    chosen = list_waivers(waivers, bug, comma_separated(*platforms))
    if style == "json":
        output.print_json([waivers.describe(waiver) for waiver in chosen])
    else:
        output.print_lines(waiver.raw.strip() for waiver in chosen)
