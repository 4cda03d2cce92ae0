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

    A test that both sides waive stays waived, even if on different terms. Where one side unwaives a test and
    the other waives it anew, it prints nothing, and exits 1.

    \b
    Example:
      shardctl waivers overlay origin/main > merged-waives.txt
    """
    merged, revived = overlay_with(Project(waives_file=waives_file), ref)
    for test in revived:
        output.note(f"{test} comes back, although {ref} removed it.")
    output.note(*merged.settled)
    for conflict in merged.conflicts:
        output.note(f"conflict: {conflict}")
    if merged.conflicts:
        output.note(f"the sides disagree on which tests to run. Merge {ref} into this branch, and decide.")
    else:
        sys.stdout.buffer.write(merged.text.encode())  # as bytes, to keep the file's line ends
    output.finish(merged.conflicts)
