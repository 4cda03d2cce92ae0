"""shardctl status"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.files import shown
from shardctl.jobs import status as statuses
from shardctl.jobs.run import Run
from shardctl.jobs.runner import backend_of
from shardctl.timespans import show_span


@click.command()
@options.run_name
@options.formats("text", "json")
def status(name: str | None, style: str) -> None:
    """Show each shard's state, its place in the queue, and why it waits.

    \b
    Example:
      shardctl status
    """

    project = Project()
    current = Run.find(project, name)
    shards = statuses.status(current, backend_of(project, current.settings))
    if style == "json":
        output.print_json({"run": shown(current.folder), "shards": shards})
        return
    output.note(f"run {current.folder.name}")
    rows = [
        [
            s.name,
            s.state,
            s.position or "",
            f"{s.finished_tests}/{s.tests}",
            show_span(s.seconds) if s.seconds else "",
            s.reason,
        ]
        for s in shards
    ]
    output.print_table(["shard", "state", "queue", "tests", "time", "reason"], rows)
