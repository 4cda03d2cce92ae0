"""Turns splits into jobs, and gives each job the commands for what it still has to run."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shardctl.commands.build import CommandBuilder
from shardctl.config.project import Project
from shardctl.files import write_atomic
from shardctl.jobs.run import WAITING, Job, Run
from shardctl.sharding.agreement import Agreement
from shardctl.sharding.plan import dump_plan, load_plan
from shardctl.sharding.split import Split


class Part(NamedTuple):
    """Some shards of one split, and what each needs."""

    split: Split
    groups: Sequence[int]
    gpus: int | None = None
    nodes: int = 1
    timeout: float | None = None


def jobs_of(folder: Path, parts: Iterable[Part]) -> list[Job]:
    """Longest first, so that no long shard is left to start last."""
    jobs: list[tuple[float, int, Job]] = []
    for split, groups, gpus, nodes, timeout in parts:
        plan = f"{split.options.destination.stage or 'plan'}.json"
        for group in groups:
            name = split.options.destination.shard_name(group)
            job = Job(
                folder / "shards" / name,
                name,
                plan,
                group,
                gpus,
                nodes,
                timeout,
                split.options.destination.given_tags(),
            )
            jobs.append((-split.estimates[group - 1], len(jobs), job))
    return [job for *_, job in sorted(jobs)]


def create_run(folder: Path, parts: Sequence[Part], jobs: Sequence[Job], settings: dict[str, Any]) -> Run:
    for part in parts:
        write_atomic(folder / f"{part.split.options.destination.stage or 'plan'}.json", dump_plan(part.split))
    for job in jobs:
        job.save()
    names = [job.name for job in jobs]
    write_atomic(folder / "run.json", json.dumps({"shardctl_run": 1, "shards": names, **settings}))
    return Run(folder)


def pinned_splits(project: Project, run: Run) -> dict[str, Split]:
    plans = sorted({job.plan for job in run.jobs})
    return {plan: load_plan(project, str(run.folder / plan), project.cwd, Agreement()) for plan in plans}


def stages_of(splits: Iterable[Split]) -> dict[str, int]:
    return {
        split.options.destination.stage: len(split.groups)
        for split in splits
        if split.options.destination.stage
    }


def prepare(
    job: Job,
    split: Split,
    only: Collection[str] | None,
    fail_fast: bool,
    stages: Mapping[str, int],
    write: Callable[[Path, str], object] = write_atomic,
) -> None:
    """Begin a job's next attempt, for the tests in `only` or for all. ISOLATION splits it into steps."""
    job.attempt += 1
    job.state, job.reason, job.launched, job.handle, job.started, job.ended = (
        WAITING,
        "",
        False,
        "",
        None,
        None,
    )
    tests = [split.suite.tests[index] for index in split.running(job.group)]
    steps: dict[object, list[str]] = {None: []}
    for test in tests:
        if only is None or test.id in only:
            steps.setdefault(test.id if test.entry and test.entry.isolation else None, []).append(test.id)
    job.tests = sum(map(len, steps.values()))
    builder, commands = (
        CommandBuilder(
            split, record=str(job.results), stages=stages, plan=str(job.folder.parents[1] / job.plan)
        ),
        [],
    )
    for number, ids in enumerate([ids for ids in steps.values() if ids] or [[]], 1):
        more = ["--exitfirst"] if fail_fast else []
        if len(ids) < len(tests):
            write(job.file(f"step-{number}.json"), json.dumps(ids))
            more.append(f"--shardctl-only={job.file(f'step-{number}.json')}")
        commands.append(builder.build(job.group, str(job.folder / "output"), more).export)
    job.commands = commands
