"""shardctl ci report"""

import click

from shardctl.cli import output
from shardctl.cli.ci.folder import pipeline_folder
from shardctl.cli.coverage_output import print_coverage
from shardctl.files import shown
from shardctl.pipeline.folder import Pipeline
from shardctl.results.report import as_text
from shardctl.tasks.ci.report import report_pipeline


@click.command()
@pipeline_folder
def report(pipeline: Pipeline) -> None:
    """Write the pipeline's reports, combine its coverage, and update its durations.

    It exits 0 whatever the shards did; `verify`, given the pipeline's folder, is the gate.

    \b
    Example:
      shardctl ci report
    """
    reported = report_pipeline(pipeline)
    if reported.coverage:
        print_coverage(reported.coverage)
    output.note(*reported.notes)
    output.print_lines([as_text(reported.report)])
    output.note(f"report.html, report.md and junit.xml are in {shown(pipeline.report)}")
