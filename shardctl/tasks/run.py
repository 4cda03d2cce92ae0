"""From what `run` is given to its report: starts a new run or takes up an old one, and sees it through."""

import re
from collections.abc import Sequence
from signal import Signals
from typing import NamedTuple

import msgspec

from shardctl.config.project import Project
from shardctl.config.settings import Stage
from shardctl.config.stage_names import StageNames
from shardctl.errors import ShardctlError
from shardctl.files import shown
from shardctl.jobs.allocations import allocations_in_run
from shardctl.jobs.backends.choose import backend_of
from shardctl.jobs.complete import complete
from shardctl.jobs.create import ChosenShards, Resources, create_run, preview_scripts
from shardctl.jobs.progress import Watcher
from shardctl.jobs.run import BackendName, Run, RunSettings, forget_latest
from shardctl.jobs.verdict import judge_run
from shardctl.results.report import Report
from shardctl.sharding.request import Request
from shardctl.sharding.split import Split
from shardctl.tasks.requests import inputs_of, split_of
from shardctl.tasks.run_outputs import RunOutputs, write_outputs
from shardctl.text import comma_separated
from shardctl.timespans import parse_span


class RunRequest(NamedTuple):
    """The options of `shardctl run`, as they were typed. None stands for one that was not given."""

    #: What to split, and how.
    to_split: Request
    stage_list: str | None = None
    #: The run to take up again. An empty name stands for the latest.
    rerun: str | None = None
    backend: BackendName | None = None
    slots: int | None = None
    devices: str | None = None
    gpus: int | None = None
    timeout: str | None = None
    fail_fast: bool = False
    dry_run: bool = False


class DryRun(NamedTuple):
    scripts: Sequence[str]


class EndedRun(NamedTuple):
    run: Run
    report: Report
    outputs: RunOutputs
    stopped_by: Signals | None


def run_shards(request: RunRequest, watcher: Watcher) -> DryRun | EndedRun:
    devices = _device_names(request.devices)
    project = Project(waives_file=request.to_split.waives_file)
    if request.rerun is not None:
        return _rerun(project, request, devices, watcher)

    waives_file = None
    if request.to_split.waives_file:
        waives_file = str(project.waives_file)  # its whole path, since a rerun may start in another folder
    settings = RunSettings(
        backend=request.backend or BackendName.LOCAL,
        slots=request.slots,
        devices=devices,
        waives_file=waives_file,
    )
    if request.dry_run:
        chosen = _choose_shards(project, request, watcher)
        return DryRun(preview_scripts(project, chosen, settings, request.fail_fast))
    forget_latest(project)
    run = create_run(project, _choose_shards(project, request, watcher), settings)
    return _see_through(project, run, settings, request.fail_fast, watcher)


def _device_names(text: str | None) -> list[str] | None:
    if text is None:
        return None
    if re.search(r"(?:^|,)\d+-\d+(?:,|$)", text):
        raise ShardctlError("--devices takes no ranges. List the GPUs one by one, as in 0,1,2,3.")
    return list(dict.fromkeys(comma_separated(text)))


def _choose_shards(project: Project, request: RunRequest, watcher: Watcher) -> list[ChosenShards]:
    timeout = None
    if request.timeout:
        timeout = parse_span(request.timeout)  # before the collection, which may take minutes

    def resources_of(stage: Stage | None) -> Resources:
        """The stage's own, with the options on top. An empty --timeout lifts its limit."""
        resources = Resources()
        if stage:
            resources = Resources(stage.gpus, stage.nodes, stage.timeout)
        if request.gpus is not None:
            resources = resources._replace(gpus=request.gpus)
        if request.timeout is not None:
            resources = resources._replace(timeout=timeout)
        return resources

    if request.stage_list is None:
        split = _split(request.to_split, watcher)
        return [
            ChosenShards(split, split.group_numbers, resources_of(split.options.destination.declared_stage))
        ]
    chosen = []
    for shards in StageNames(project.settings).in_list(request.stage_list):
        split = _split(request.to_split._replace(stage=shards.stage.name), watcher)
        chosen.append(ChosenShards(split, shards.groups, resources_of(shards.stage)))
    return chosen


def _split(request: Request, watcher: Watcher) -> Split:
    split = split_of(inputs_of(request))
    for note in split.notes:
        watcher.note(note)
    return split


def _rerun(project: Project, request: RunRequest, devices: list[str] | None, watcher: Watcher) -> EndedRun:
    if _asks_for_another_plan(request):
        raise ShardctlError(
            "--rerun keeps the run's plan, so it takes only --jobs, --devices and --fail-fast."
        )
    run = Run.find(project, request.rerun)
    settings = run.settings
    project = Project(waives_file=settings.waives_file)
    if request.backend not in (None, settings.backend):
        raise ShardctlError(f"this run is on {settings.backend}, and a rerun stays there.")
    if request.slots is not None:
        settings = msgspec.structs.replace(settings, slots=request.slots)
    if devices is not None:
        settings = msgspec.structs.replace(settings, devices=devices)
    return _see_through(project, run, settings, request.fail_fast, watcher)


def _asks_for_another_plan(request: RunRequest) -> bool:
    has_split_options = any(request.to_split._asdict().values())
    has_resources = bool(request.timeout) or request.gpus is not None
    return has_split_options or has_resources or bool(request.stage_list) or request.dry_run


def _see_through(
    project: Project, run: Run, settings: RunSettings, fail_fast: bool, watcher: Watcher
) -> EndedRun:
    watcher.run_began(run)
    stopped_by = complete(project, run, backend_of(project, settings), fail_fast, watcher)
    # The project is opened again, since its files may have changed while the tests ran.
    project = Project(waives_file=settings.waives_file)
    verdict = judge_run(project, run)
    report = Report(verdict, allocations=allocations_in_run(run), arguments=[shown(run.folder)])
    return EndedRun(run, report, write_outputs(project, run, verdict), stopped_by)
