"""shardctl run"""

import gc
import sys
from typing import Any

import click

from shardctl.cli import options, output
from shardctl.cli.coverage_output import print_coverage
from shardctl.cli.progress import watching
from shardctl.files import shown
from shardctl.jobs.ending import SIGNAL_EXIT_BASE
from shardctl.jobs.run import BackendName
from shardctl.results.report import as_json, as_text
from shardctl.sharding.request import Request
from shardctl.tasks.run import DryRun, EndedRun, RunRequest, run_shards


@click.command()
@options.split_inputs
@options.plan_file
@click.option("--stage-list", metavar="LIST", help="Run these stages, named as for /bot run.")
@click.option(
    "--rerun",
    is_flag=False,
    flag_value="",
    metavar="[RUN]",
    help="Run what failed or never ran in the latest run, or RUN.",
)
@click.option(
    "--on", type=click.Choice([name.value for name in BackendName]), help="Where to run. Default: local."
)
@click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="J", help="Shards at once here. Default: the CPU count."
)
@click.option("--devices", metavar="LIST", help="This machine's GPUs to share out, such as 0,1,2,3.")
@click.option(
    "--gpus", type=click.IntRange(0), metavar="N", help="GPUs for each shard, instead of its stage's."
)
@click.option("--timeout", metavar="TIME", help="The limit for each shard, instead of its stage's.")
@click.option("--fail-fast", "-x", is_flag=True, help="Stop everything at the first failure.")
@click.option("--dry-run", "-n", is_flag=True, help="Print the job scripts, and run nothing.")
@options.formats("text", "json")
def run(
    stage_list: str | None,
    rerun: str | None,
    on: str | None,
    jobs: int | None,
    devices: str | None,
    gpus: int | None,
    timeout: str | None,
    fail_fast: bool,
    dry_run: bool,
    style: str,
    **inputs: Any,
) -> None:
    """Plan once, run every shard, and verify that each test ran once.

    \b
    Examples:
      shardctl run --splits 4
      shardctl run --stage-list "H100-PyTorch" --on slurm
    """
    gc.enable()  # `cli.main` turned it off, but unlike other commands this one lives for hours
    request = RunRequest(
        to_split=Request(**inputs),
        stage_list=stage_list,
        rerun=rerun,
        backend=BackendName(on) if on else None,
        slots=jobs,
        devices=devices,
        gpus=gpus,
        timeout=timeout,
        fail_fast=fail_fast,
        dry_run=dry_run,
    )
    with watching() as watcher:
        result = run_shards(request, watcher)
    if isinstance(result, DryRun):
        output.print_lines(result.scripts)
        return
    _print_report(result, style)
    if result.stopped_by:
        sys.exit(SIGNAL_EXIT_BASE + result.stopped_by.value)  # as a shell reports a signal
    output.finish(found_something=not result.report.ok)


def _print_report(ended: EndedRun, style: str) -> None:
    report = ended.report
    folder = shown(ended.run.folder)
    if ended.outputs.coverage:
        print_coverage(ended.outputs.coverage, with_table=style == "text")
    output.note(*ended.outputs.notes, *report.notes)
    if style == "json":
        states = {job.name: job.state for job in ended.run.jobs}
        output.print_json({"run": folder, "states": states, **as_json(report)})
    else:
        output.print_lines([as_text(report)])
    last_note = f"logs and results are in {folder}"
    if not report.ok:
        last_note += "; `shardctl run --rerun` runs what is left"
    output.note(last_note)
