"""shardctl init"""

from typing import Any

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.sharding.request import Request
from shardctl.tasks.init import install, way_from_pytest_split
from shardctl.tasks.init.ci import write_pipeline
from shardctl.tasks.init.ci.outline import PipelineRequest, System


@click.command()
@click.option(
    "--ci",
    type=click.Choice([system.value for system in System]),
    help="Write a pipeline for this CI instead.",
)
@options.splits
@options.splitting_algorithm
@options.durations_path
@click.option(
    "--install", "install_command", metavar="CMD", help="How CI installs the project. Default: a guess."
)
@click.option(
    "--repository",
    metavar="URL[@REF]",
    help="Where CI gets shardctl; OWNER/NAME on GitHub. Default: where this one came from.",
)
@click.option("--force", is_flag=True, help="Replace a pipeline that `init` wrote before.")
@options.pytest_args
def init(
    ci: str | None, install_command: str | None, repository: str | None, force: bool, **inputs: Any
) -> None:
    """Add shardctl.yaml, waives.txt, the commit hook and the merge driver; or, with --ci, a pipeline.

    Safe to repeat. Git does not copy hooks or drivers, so run it once in every clone. The other options
    are for --ci; without them, the pipeline follows your stages, or your present use of pytest-split.

    \b
    Examples:
      shardctl init
      shardctl init --ci github --splits 6 -- --cov=src
    """
    project = Project()
    if ci:
        request = PipelineRequest(System(ci), Request(**inputs), install_command, repository, force)
        output.print_lines(write_pipeline(project, request))
    elif any([install_command, repository, force, *inputs.values()]):
        raise ShardctlError("these options are for a pipeline. Add --ci github, gitlab or jenkins.")
    else:
        _set_up(project)


def _set_up(project: Project) -> None:
    changed = False
    for change in install(project):  # one by one, since the last step may fail
        output.print_lines([change])
        changed = True
    if not changed:
        output.print_lines(["everything is already set up"])
    output.print_lines(way_from_pytest_split(project))
