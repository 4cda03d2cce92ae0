"""shardctl cancel"""

import click

from shardctl.cli import options, output
from shardctl.jobs.cancel import cancel_shards


@click.command()
@click.argument("shards", nargs=-1, metavar="[SHARD]...")
@options.run_name
def cancel(shards: tuple[str, ...], name: str | None) -> None:
    """End a run, or only some of its shards.

    \b
    Example:
      shardctl cancel shard-2
    """
    cancelled = cancel_shards(name, shards)
    if cancelled:
        output.print_lines(f"cancelled {job.name}" for job in cancelled)
    else:
        output.print_lines(["nothing was left to cancel"])
