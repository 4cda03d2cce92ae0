"""shardctl cancel"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.jobs import runner
from shardctl.jobs.run import Run


@click.command()
@click.argument("shards", nargs=-1, metavar="[SHARD]...")
@options.run_name
def cancel(shards: tuple[str, ...], name: str | None) -> None:
    """End a run, or only some of its shards.

    \b
    Example:
      shardctl cancel shard-2
    """

    project = Project()
    current = Run.find(project, name)
    jobs = [
        job
        for job in (list(map(current.job, shards)) or current.jobs)
        if not job.is_over and job.exit_code() is None
    ]
    runner.cancel(runner.backend_of(project, current.settings), jobs, "by `shardctl cancel`")
    output.print_lines([f"cancelled {job.name}" for job in jobs] or ["nothing was left to cancel"])
