"""shardctl waivers merge"""

from pathlib import Path

import click

from shardctl.cli import output
from shardctl.waivers.branches.merge import MARKER_SIZE, merge_in_place


@click.command()
@click.argument("files", nargs=3, metavar="BASE OURS THEIRS")
@click.option(
    "--marker-size",
    type=click.IntRange(7, 200),
    default=MARKER_SIZE,
    help="The length of conflict markers (git's %L).",
)
@click.option("--path", metavar="FILE", help="Where the file belongs, to find its project (git's %P).")
def merge(files: tuple[str, str, str], marker_size: int, path: str | None) -> None:
    """Merge waives.txt by entry, as a git merge driver. The result replaces OURS.

    \b
    Example:
      shardctl waivers merge base.txt ours.txt theirs.txt
    """
    base, ours, theirs = files
    merged = merge_in_place(Path(base), Path(ours), Path(theirs), marker_size, real_path=path)
    for conflict in merged.conflicts:
        output.note(f"conflict: {conflict}")
    output.finish(merged.conflicts)
