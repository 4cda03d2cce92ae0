"""shardctl collect"""

from pathlib import Path

import click

from shardctl.cli import options, output
from shardctl.errors import count
from shardctl.files import write_atomic
from shardctl.tasks.collect import collect_list


@click.command()
@click.option(
    "-o", "--output", "output_file", metavar="FILE", help="Write the list here instead of to stdout."
)
@options.pytest_args
def collect(output_file: str | None, pytest_args: tuple[str, ...]) -> None:
    """Write a test list that answers `select --test-list` without pytest.

    \b
    Example:
      shardctl collect -o tests.txt -- tests/unit
    """
    collected = collect_list(pytest_args)
    if output_file is None or output_file == "-":
        output.print_lines([collected.text.removesuffix("\n")])
    else:
        write_atomic(Path(output_file), collected.text)
        output.note(f"wrote {count(collected.tests, 'test')} to {output_file}")
