"""shardctl waivers overlay"""

import sys

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.waivers.branches import compare
from shardctl.waivers.branches.conflicts import find_conflicts
from shardctl.waivers.branches.repository import open_repository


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

    project = Project(waives_file=waives_file)
    with open_repository(project) as history:
        merged = compare.overlay(project, history, ref)
        findings = (
            find_conflicts(project, history, ref, ["HEAD"], others=False) if history.blob("HEAD") else []
        )
    output.note(
        *(
            f"{found.test} comes back, although {ref} removed it."
            for found in findings
            if found.kind == "revived"
        )
    )
    output.note(*(f"conflict: {conflict}" for conflict in merged.conflicts))
    if not merged.conflicts:
        sys.stdout.buffer.write(merged.text.encode())
    output.finish(merged.conflicts)
