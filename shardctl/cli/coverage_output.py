"""Prints the coverage of all shards, for the commands that combine it."""

from shardctl.cli import output
from shardctl.errors import some
from shardctl.files import shown
from shardctl.tasks.coverage import CombinedCoverage


def print_coverage(combined: CombinedCoverage, with_table: bool = True) -> None:
    if combined.table and with_table:
        output.print_lines([combined.table, ""])
    if combined.gaps:
        output.note(f"the coverage lacks that of an attempt of {some(combined.gaps)}")
    output.note(f"the coverage of all shards is in {', '.join(map(shown, combined.written))}")
