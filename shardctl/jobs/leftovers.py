"""What a run still has to do: the tests that failed or never ran. In a new run, that is all of them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from shardctl.checkout.source import checkout_of
from shardctl.config.project import Project
from shardctl.jobs.job import Job, JobState
from shardctl.jobs.run import Run
from shardctl.jobs.verdict import judge_run
from shardctl.results.result import FAILURES
from shardctl.results.verdict import ShardResults, Verdict


class Leftover(NamedTuple):
    """A job that needs another attempt."""

    job: Job
    #: The tests to run. None stands for its whole shard.
    only: Collection[str] | None = None


def leftovers_of(project: Project, run: Run) -> list[Leftover]:
    """In the order of the run's jobs."""
    verdict = judge_run(project, run)
    results = verdict.by_shard()
    leftovers = []
    for job in run.jobs:
        if leftover := _leftover_of(job, results[job.name]):
            leftovers.append(leftover)
    if leftovers and _has_another_source(project, verdict):  # new results would not add up with those
        return [Leftover(job) for job in run.jobs]
    return leftovers


def _leftover_of(job: Job, environments: Sequence[ShardResults]) -> Leftover | None:
    tests: set[str] = set()
    for shard in environments:
        if shard.must_repeat:
            return Leftover(job)
        tests.update(shard.missing)
        tests.update(result.id for result in shard.results if result.outcome in FAILURES)
    if tests:
        return Leftover(job, tests)
    if job.state is not JobState.PASSED:  # and no test is to blame
        return Leftover(job)
    return None


def _has_another_source(project: Project, verdict: Verdict) -> bool:
    """Whether some results are of other code than the checkout holds."""
    sources = {session.header.source.id for shard in verdict.shards for session in shard.sessions}
    return bool(sources - {checkout_of(project).source.id})
