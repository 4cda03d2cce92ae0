"""The verdict on a run's folder: on its records, and on how its jobs ended."""

from shardctl.config.project import Project
from shardctl.files import shown
from shardctl.jobs.criteria import judge_here
from shardctl.jobs.job import Job, JobState
from shardctl.jobs.run import Run
from shardctl.results.criteria import Groups
from shardctl.results.verdict import Verdict
from shardctl.sharding.planned_tests import read_planned_tests


def judge_run(project: Project, run: Run, groups: Groups | None = None) -> Verdict:
    """Of the run's own shards, unless `groups` asks for others. They may be only some of a plan's."""
    own_groups: dict[str, set[int]] = {}
    for job in run.jobs:
        own_groups.setdefault(job.plan, set()).add(job.group)
    plans = {name: read_planned_tests(run.folder / name) for name in own_groups}
    if groups is None:
        groups = {plan.stage: own_groups[name] for name, plan in plans.items()}

    verdict = judge_here(project, run.ledger(), list(plans.values()), groups)
    for job in run.jobs_as_listed():
        is_asked_for = job.group in groups.get(plans[job.plan].stage, ())
        if is_asked_for and job.state is not JobState.PASSED:
            verdict.problems.append(_problem_with(job))
    return verdict


def _problem_with(job: Job) -> str:
    problem = f"{job.name} {job.state}"
    if job.reason:
        problem += f" ({job.reason})"
    if job.log_file.exists():
        problem += f"; log: {shown(job.log_file)}"
    return problem
