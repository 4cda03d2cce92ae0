"""shardctl waivers list"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.config.shards import split_tags
from shardctl.stages.table import StageTable
from shardctl.waivers.matching import applies, waivers_of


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
    known = waivers_of(Project(waives_file=waives_file))
    entries = known.bugs.held_by(known.bugs.parse(bug), known.entries) if bug else known.entries
    if tags := split_tags(*platforms):
        names = StageTable(known.project).names  # a stage's name stands for all of its tags
        tags += [
            own for tag in tags if tag in names for own in (names[tag][0].name, *names[tag][0].platforms)
        ]
        entries = [entry for entry in entries if applies(entry, tags)]
    if style == "json":
        output.print_json(list(map(known.describe, entries)))
    else:
        output.print_lines(entry.raw.strip() for entry in entries)
