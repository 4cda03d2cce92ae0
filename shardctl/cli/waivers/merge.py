"""shardctl waivers merge"""

from pathlib import Path

import click

from shardctl.cli import output
from shardctl.config.project import Project
from shardctl.files import write_atomic
from shardctl.waivers.branches import merge as merging
from shardctl.waivers.file import WaivesFile


@click.command()
@click.argument("files", nargs=3, metavar="BASE OURS THEIRS")
@click.option(
    "--marker-size", type=click.IntRange(7, 200), default=7, help="The length of conflict markers (git's %L)."
)
@click.option("--path", metavar="FILE", help="Where the file belongs, to find its project (git's %P).")
def merge(files: tuple[str, str, str], marker_size: int, path: str | None) -> None:
    """Merge waives.txt by entry, as a git merge driver. The result replaces OURS.

    \b
    Example:
      shardctl waivers merge base.txt ours.txt theirs.txt
    """

    base, ours, theirs = (WaivesFile.read(Path(file)) for file in files)
    merged = merging.merge(Project(Path(path).parent if path else None), base, ours, theirs, marker_size)
    write_atomic(Path(files[1]), merged.text)
    output.note(*(f"conflict: {conflict}" for conflict in merged.conflicts))
    output.finish(merged.conflicts)
