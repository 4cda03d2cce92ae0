"""Prints the coverage of all shards, for the commands that combine it."""

from shardctl.cli import output
from shardctl.files import shown
from shardctl.tasks.coverage import CombinedCoverage


def print_coverage(combined: CombinedCoverage, with_table: bool = True) -> None:
    if combined.table and with_table:
        output.print_lines([combined.table, ""])
    output.note(
        f"the combined coverage ({combined.in_words()}) is in {', '.join(map(shown, combined.written))}"
    )
