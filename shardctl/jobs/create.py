"""Makes a new run out of splits, or shows the scripts that it would have."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.files import write_atomic
from shardctl.jobs.backends.choose import backend_of
from shardctl.jobs.job import Job
from shardctl.jobs.prepare import Preparer, check_jobs
from shardctl.jobs.run import Run, RunSettings, mark_as_latest, new_run_folder
from shardctl.sharding.plan import dump_plan
from shardctl.sharding.split import Split


class Resources(NamedTuple):
    """What each shard may use, as the fields of a `Job`."""

    gpus: int | None = None
    nodes: int = 1
    timeout: float | None = None


class ChosenShards(NamedTuple):
    """The shards of one split that a run is to have."""

    split: Split
    groups: Sequence[int]
    resources: Resources

    @property
    def plan(self) -> str:
        """The name of the split's file in the run's folder."""
        return self.split.options.destination.plan_name


def create_run(project: Project, chosen: Sequence[ChosenShards], settings: RunSettings) -> Run:
    """It becomes the latest run. Nothing is written if one of its jobs could never start."""
    folder = new_run_folder(project)
    jobs = _longest_first(folder, chosen)
    check_jobs(project, backend_of(project, settings), jobs)
    project.make_state_dir()
    for shards in chosen:
        write_atomic(folder / shards.plan, dump_plan(shards.split))
    run = Run.create(folder, jobs, settings)
    mark_as_latest(project, folder)
    return run


def preview_scripts(
    project: Project, chosen: Sequence[ChosenShards], settings: RunSettings, fail_fast: bool
) -> list[str]:
    """The script of each job. No run is made, and nothing is submitted."""
    folder = new_run_folder(project)
    backend = backend_of(project, settings)
    preparer = Preparer(project, {shards.plan: shards.split for shards in chosen}, fail_fast)
    scripts = []
    for shards in chosen:
        for group in shards.groups:
            job = _new_job(folder, shards, group)
            backend.check(job)
            script = preparer.begin_attempt(job)
            scripts.append(script.text(backend.header(job)))
    return scripts


def _new_job(run_folder: Path, shards: ChosenShards, group: int) -> Job:
    destination = shards.split.options.destination
    return Job(
        run_folder=run_folder,
        folder_name=destination.file_name(group),
        name=destination.shard_name(group),
        plan=shards.plan,
        group=group,
        gpus=shards.resources.gpus,
        nodes=shards.resources.nodes,
        timeout=shards.resources.timeout,
        platforms=destination.given_tags(),
    )


def _longest_first(run_folder: Path, chosen: Sequence[ChosenShards]) -> list[Job]:
    """The jobs, in an order that leaves no long shard to start last."""
    jobs = []
    estimates = {}
    for shards in chosen:
        for group in shards.groups:
            job = _new_job(run_folder, shards, group)
            jobs.append(job)
            estimates[job.name] = shards.split.estimates[group - 1]
    return sorted(jobs, key=lambda job: estimates[job.name], reverse=True)
