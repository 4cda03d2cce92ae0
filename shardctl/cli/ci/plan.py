"""shardctl ci plan"""

from typing import Any

import click

from shardctl.cli import options, output
from shardctl.cli.ci.folder import pipeline_folder
from shardctl.pipeline.folder import Pipeline
from shardctl.sharding.request import Request
from shardctl.stages.matrix import refuse_too_many
from shardctl.tasks.ci.plan import PlannedJob, PlanRequest, plan_pipeline
from shardctl.timespans import show_span


@click.command()
@pipeline_folder
@options.pipeline_inputs
@click.option("--stage-list", metavar="LIST", help="These stages, named as for /bot run.")
@click.option("--post-merge", is_flag=True, help="The post-merge stages, as well as the pre-merge ones.")
@click.option("--committed-durations", is_flag=True, help="Ignore the durations from the CI's cache.")
@options.formats("text", "matrix")
def plan(
    pipeline: Pipeline,
    stage_list: str | None,
    post_merge: bool,
    committed_durations: bool,
    style: str,
    **inputs: Any,
) -> None:
    """Split once for the whole pipeline. Without --splits, it takes the stages.

    \b
    Example:
      shardctl ci plan --splits 4 --format matrix -- --cov=src
    """
    request = PlanRequest(Request(**inputs), stage_list, post_merge, committed_durations)
    planned = plan_pipeline(pipeline, request)
    output.note(*dict.fromkeys(planned.notes))
    if style == "matrix":
        refuse_too_many(len(planned.jobs))
        output.print_matrix(planned.jobs)
    else:
        output.print_table(["shard", "tests", "estimate"], [_row(job) for job in planned.jobs])


def _row(job: PlannedJob) -> list[str]:
    estimate = "-"
    if job.estimate is not None:
        estimate = show_span(job.estimate)
    return [job.shard, f"{job.tests:,}", estimate]
