"""The verdict on a run's folder, and what is left to do in it."""

from shardctl.checkout.source import checkout_of
from shardctl.config.project import Project
from shardctl.files import shown
from shardctl.jobs.run import PASSED, Run
from shardctl.results.findings import Verdict
from shardctl.results.load import read_records
from shardctl.results.question import Groups
from shardctl.results.result import FAILURES
from shardctl.results.verdict import judge
from shardctl.sharding.promise import read_promise
from shardctl.waivers.question import question_here


def verdict_of(project: Project, run: Run, groups: Groups | None = None) -> Verdict:
    """Of the run's own shards, unless `groups` asks for others. They may be only some of a plan's."""
    plans = {name: read_promise(run.folder / name) for name in dict.fromkeys(job.plan for job in run.jobs)}
    if groups is None:
        groups = {
            plan.stage: {job.group for job in run.jobs if job.plan == name} for name, plan in plans.items()
        }
    question = question_here(project)._replace(plans=list(plans.values()), groups=groups)
    verdict = judge(read_records(sorted(run.folder.glob("results/**/*.jsonl"))), question)
    for job in sorted(run.jobs, key=lambda job: (job.plan, job.group)):
        if job.state != PASSED and job.group in groups.get(plans[job.plan].stage, ()):
            reason = f" ({job.reason})" if job.reason else ""
            log = f"; log: {shown(job.file('log'))}" if job.file("log").exists() else ""
            verdict.problems.append(f"{job.name} {job.state}{reason}{log}")
    return verdict


def still_to_run(project: Project, run: Run) -> dict[str, set[str] | None]:
    """For each job that is not done, its tests that failed or never ran; None if it must repeat all."""
    left: dict[str, set[str] | None] = {}
    verdict = verdict_of(project, run)
    by_shard = verdict.by_shard()
    for job in run.jobs:
        shards = by_shard[job.name]
        tests = {test for shard in shards for test in shard.missing}
        tests.update(result.id for shard in shards for result in shard.results if result.outcome in FAILURES)
        if any(shard.must_repeat for shard in shards):
            left[job.name] = None
        elif tests or job.state != PASSED:
            left[job.name] = tests or None
    sources = {session.header.source.id for shard in verdict.shards for session in shard.sessions}
    if left and sources - {checkout_of(project).source.id}:  # new results would not add up with these
        return dict.fromkeys(job.name for job in run.jobs)
    return left
