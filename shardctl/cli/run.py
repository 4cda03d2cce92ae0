"""shardctl run"""

import gc
import re
import sys
import time
from typing import Any

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.config.settings import Stage
from shardctl.config.shards import split_tags
from shardctl.errors import ShardctlError, count
from shardctl.files import shown
from shardctl.jobs import launch
from shardctl.jobs.prepare import Part
from shardctl.jobs.run import Job, Run
from shardctl.jobs.verdict import verdict_of
from shardctl.results import report
from shardctl.sharding.request import Request
from shardctl.stages.bot import named_shards
from shardctl.stages.table import StageTable
from shardctl.tasks.requests import inputs_of, split_of
from shardctl.timespans import parse_span, show_span


def _parts(inputs: dict[str, Any], stage_list: str | None) -> "list[Part]":

    def part(stage: Stage | None, groups: list[int]) -> Part:
        split = split_of(inputs_of(Request(**inputs, stage=stage.name if stage else None)))
        output.note(*split.notes)
        stage = (
            stage or table.names.get(split.options.destination.stage or "", (None,))[0]
        )  # a plan remembers its stage
        needs = (stage.gpus, stage.nodes, stage.timeout) if stage else ()
        return Part(split, groups or range(1, len(split.groups) + 1), *needs)

    table = StageTable(Project())
    if stage_list is None:
        return [part(None, [])]
    shards = [
        table.find(name) for name in named_shards(table.require_stages(), split_tags(stage_list) or [""])
    ]
    chosen = [(stage, [group for own, group in shards if own is stage and group]) for stage in table.stages]
    return [part(stage, groups) for stage, groups in chosen if groups]


class _Progress:
    """A line for each change of state, and now and then one for the whole run."""

    def __init__(self, run: "Run") -> None:
        self._run, self._every = run, 5 if sys.stderr.isatty() else 60
        self._next = time.monotonic() + self._every

    def __call__(self, job: "Job | None") -> None:
        if job:
            took = f" in {show_span(job.ended - job.started)}" if job.ended and job.started else ""
            output.note(f"{job.name}: {job.state}{took}" + (f" ({job.reason})" if job.reason else ""))
        elif time.monotonic() >= self._next:
            self._next, jobs = time.monotonic() + self._every, self._run.jobs
            done, total = sum(one.finished_tests() for one in jobs), sum(one.tests for one in jobs)
            output.note(
                f"{done:,} of {count(total, 'test')}, {sum(one.is_over for one in jobs)} of "
                f"{count(len(jobs), 'shard')} done"
            )


def _summarize(project: Project, run: "Run", style: str) -> bool:

    found = verdict_of(project, run)
    summary = report.summarize(found)
    output.note(*found.notes)
    if style == "json":
        states = {job.name: job.state for job in run.jobs}
        output.print_json({"run": shown(run.folder), "states": states, **summary._asdict()})
    else:
        output.print_lines([report.as_text(summary)])
    output.note(
        f"logs and results are in {shown(run.folder)}"
        + ("" if found.ok else "; `shardctl run --rerun` runs what is left")
    )
    return found.ok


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
@click.option("--on", type=click.Choice(["local", "slurm"]), help="Where to run. Default: local.")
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

    if re.search(r"(?:^|,)\d+-\d+(?:,|$)", devices or ""):
        raise ShardctlError("--devices takes no ranges. List the GPUs one by one, as in 0,1,2,3.")
    project = Project(waives_file=inputs["waives_file"])
    given = {
        "on": on,
        "jobs": jobs,
        "devices": None if devices is None else list(dict.fromkeys(split_tags(devices))),
    }
    if rerun is None:
        if not dry_run:
            Run.forget_latest(project)
        limits: dict[str, Any] = {"gpus": gpus, "timeout": timeout and parse_span(timeout)}
        limits = {key: value for key, value in limits.items() if value is not None}
        parts = [part._replace(**limits) for part in _parts(inputs, stage_list)]
        waives_file = inputs["waives_file"] and str(project.waives_file)
        settings = given | {"on": on or "local", "waives_file": waives_file}
        if dry_run:
            output.print_lines(launch.dry_run(project, parts, settings, fail_fast))
            return
        current = launch.new_run(project, parts, settings)
    elif any(inputs.values()) or stage_list or dry_run or timeout or gpus is not None:
        raise ShardctlError(
            "--rerun keeps the run's plan, so it takes only --jobs, --devices and --fail-fast."
        )
    else:
        current = Run.find(project, rerun or None)
        project = Project(waives_file=current.settings["waives_file"])
        if on not in (None, current.settings["on"]):
            raise ShardctlError(f"this run is on {current.settings['on']}, and a rerun stays there.")
        current.settings |= {key: value for key, value in given.items() if value is not None}
    output.note(f"run {current.folder.name}")
    gc.enable()  # unlike other commands, this one lives for hours
    stopped_by = launch.complete(project, current, fail_fast, _Progress(current))
    # The project is opened again, since its files may have changed while the tests ran.
    ok = _summarize(Project(waives_file=current.settings["waives_file"]), current, style)
    sys.exit(128 + stopped_by if stopped_by else int(not ok))
