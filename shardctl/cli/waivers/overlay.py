"""shardctl waivers overlay"""

import sys

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.waivers.branches.overlay import overlay_with


@click.command()
@click.argument("ref")
@options.waives_file
def overlay(ref: str, waives_file: str | None) -> None:
    """Print this branch's waivers as they would be once merged with REF.

    On a conflict it prints nothing, and exits 1.

    \b
    Example:
      shardctl waivers overlay origin/main > merged-waives.txt
    """
    merged, revived = overlay_with(Project(waives_file=waives_file), ref)
    for test in revived:
        output.note(f"{test} comes back, although {ref} removed it.")
    for conflict in merged.conflicts:
        output.note(f"conflict: {conflict}")
    if not merged.conflicts:
        sys.stdout.buffer.write(merged.text.encode())  # as bytes, to keep the file's line ends
    output.finish(merged.conflicts)
