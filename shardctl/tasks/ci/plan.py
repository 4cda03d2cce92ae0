"""A pipeline's first job: splits once, with the durations from the CI's cache, and pins the shards."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.commands.build import CommandBuilder
from shardctl.config.file_names import stage_file_name
from shardctl.config.project import Project
from shardctl.config.settings import Trigger
from shardctl.config.stage_names import StageNames
from shardctl.durations.file import load_durations, load_durations_if_any, setups_path
from shardctl.durations.saving import save_durations, save_setups
from shardctl.durations.setups import load_setups
from shardctl.errors import ShardctlError
from shardctl.files import shown, write_atomic
from shardctl.pipeline.folder import Pipeline, PipelineShard, mark_of_use
from shardctl.sharding.options import settle
from shardctl.sharding.plan import dump_plan
from shardctl.sharding.request import Request
from shardctl.sharding.split import Split
from shardctl.stages.matrix import timeout_minutes
from shardctl.tasks.requests import inputs_of, split_of


class PlanRequest(NamedTuple):
    """The options of `shardctl ci plan`."""

    to_split: Request
    stage_list: str | None = None
    post_merge: bool = False
    committed_durations: bool = False


class PlannedJob(NamedTuple):
    """A shard, as a CI system needs to know it."""

    shard: str
    #: Its place in the whole pipeline, from 1. Unlike its name, any artifact can bear it.
    number: int
    tests: int
    #: In seconds. None if no test has a known duration.
    estimate: float | None
    #: Empty if it has none.
    platform: str
    #: In minutes.
    timeout: int


class Planned(NamedTuple):
    jobs: list[PlannedJob]
    notes: list[str]


class _Part(NamedTuple):
    """One split of the pipeline."""

    request: Request
    #: None for all.
    groups: Sequence[int] | None


def plan_pipeline(pipeline: Pipeline, request: PlanRequest) -> Planned:
    project = Project()
    parts = _parts(project, request)
    project.make_state_dir()
    pipeline.clear()
    shards = []
    planned = Planned(jobs=[], notes=[])
    for part in parts:
        file_name = stage_file_name(project.settings, part.request.stage or "tests")
        durations = pipeline.durations / f"{file_name}.json"
        planned.notes.extend(_settle_durations(durations, part.request, request.committed_durations))
        split = split_of(inputs_of(part.request._replace(durations_path=durations)))
        destination = split.options.destination
        plan_file = pipeline.folder / destination.plan_name
        write_atomic(plan_file, dump_plan(split))
        # What cannot be made into a command is refused now, and not on each of the machines.
        CommandBuilder(split, record=str(pipeline.results), plan=str(plan_file)).build(group=1)
        planned.notes.extend(split.notes)
        for group in part.groups or split.group_numbers:
            name = destination.shard_name(group)
            shards.append(PipelineShard(name, destination.stage, group, plan_file.name, durations.name))
            planned.jobs.append(_planned_job(split, group, number=len(shards)))
    pipeline.save(shards)
    return planned


def _planned_job(split: Split, group: int, number: int) -> PlannedJob:
    destination = split.options.destination
    return PlannedJob(
        shard=destination.shard_name(group),
        number=number,
        tests=len(split.running(group)),
        estimate=round(split.estimates[group - 1], 3) if split.is_timed else None,
        platform=destination.platform,
        timeout=timeout_minutes(destination.declared_stage),
    )


def _parts(project: Project, request: PlanRequest) -> list[_Part]:
    """The stages, unless there are none or --splits asks for a split without them."""
    if request.stage_list is not None:
        chosen = StageNames(project.settings).in_list(request.stage_list)
        return [_Part(request.to_split._replace(stage=one.stage.name), one.groups) for one in chosen]
    if request.to_split.splits is not None or not project.settings.stages:
        return [_Part(request.to_split, groups=None)]
    triggers = [Trigger.PRE_MERGE]
    if request.post_merge:
        triggers.append(Trigger.POST_MERGE)
    stages = [stage for stage in project.settings.stages if stage.when in triggers]
    if not stages:
        raise ShardctlError(f"no stage is {' or '.join(triggers)}. Name the stages with --stage-list.")
    return [_Part(request.to_split._replace(stage=stage.name), groups=None) for stage in stages]


def _settle_durations(cached: Path, request: Request, prefer_committed: bool) -> list[str]:
    """See to it that `cached` can be read. It starts as a copy of the project's own file. Gives notes."""
    notes = []
    if mark_of_use(cached).exists() and not prefer_committed:
        try:
            load_durations(cached)
            load_setups(cached)
        except ShardctlError as error:
            notes.append(f"the cached durations are dropped: {error}")
        else:
            return [f"the durations are those of earlier pipelines, in {shown(cached)}"]
    committed = settle(inputs_of(request)).durations_file
    if committed.exists():
        notes.append(f"the durations are those of {shown(committed)}")
    else:
        notes.append(f"there is no {shown(committed)} and no cache yet, so all tests count the same")
    durations, setups = load_durations_if_any(committed), load_setups(committed)
    for file in (mark_of_use(cached), cached, setups_path(cached)):
        file.unlink(missing_ok=True)
    save_durations(cached, durations)
    save_setups(cached, setups)
    return notes
