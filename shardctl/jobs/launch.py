"""A whole run, from splits or from an earlier run's folder."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from shardctl.checkout.source import checkout_of
from shardctl.config.project import Project
from shardctl.errors import ShardctlError, some
from shardctl.jobs.prepare import Part, create_run, jobs_of, pinned_splits, prepare, stages_of
from shardctl.jobs.run import Job, Run
from shardctl.jobs.runner import Runner, backend_of
from shardctl.jobs.script import job_script
from shardctl.jobs.verdict import still_to_run


def dry_run(project: Project, parts: Sequence[Part], settings: dict[str, Any], fail_fast: bool) -> list[str]:
    """The jobs' scripts. Nothing is written or submitted."""
    folder, backend, scripts = Run.new_folder(project), backend_of(project, settings), []
    stages = stages_of(part.split for part in parts)
    for part in parts:
        split = part.split
        for job in sorted(jobs_of(folder, [part]), key=lambda job: job.group):
            backend.check(job)
            prepare(job, split, None, fail_fast, stages, write=lambda *_: None)
            scripts.append(job_script(project, job, fail_fast, backend.header(job)))
    return scripts


def _check(project: Project, jobs: Sequence[Job], settings: dict[str, Any]) -> None:
    if unset := [name for name in project.settings.pytest.secrets if name not in os.environ]:
        raise ShardctlError(f"the secrets {some(unset)} are not set in this environment.")
    backend = backend_of(project, settings)
    for job in jobs:
        backend.check(job)


def new_run(project: Project, parts: Sequence[Part], settings: dict[str, Any]) -> Run:
    folder = Run.new_folder(project)
    jobs = jobs_of(folder, parts)
    _check(project, jobs, settings)
    link = project.make_state_dir() / f"latest-{folder.name}"
    run = create_run(folder, parts, jobs, settings)
    link.symlink_to(folder.relative_to(link.parent))
    link.replace(link.with_name("latest"))
    return run


def complete(project: Project, run: Run, fail_fast: bool, show: Callable[[Job | None], None]) -> int | None:
    """Run whatever failed or never ran. Returns the signal that stopped it, if one did."""
    _check(project, run.jobs, run.settings)
    with run.owned(), checkout_of(project).running_tests():
        splits = pinned_splits(project, run)
        runner = Runner(project, run, splits, fail_fast, show)
        with runner.catching_signals():
            # What a killed runner left running is waited for, not run twice.
            runner.run([job for job in run.jobs if job.launched and not job.is_over])
            left = {} if runner.signal else still_to_run(project, run)
            jobs = [job for job in run.jobs if job.name in left]
            stages = stages_of(splits.values())
            for job in jobs:
                prepare(job, splits[job.plan], left[job.name], fail_fast, stages)
                job.save()
            runner.run(jobs)
    return runner.signal
