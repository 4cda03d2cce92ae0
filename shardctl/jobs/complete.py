"""Takes a run to its end. A new run and a rerun are alike: each runs whatever has not passed yet."""

from signal import Signals

from shardctl.checkout.source import checkout_of
from shardctl.config.project import Project
from shardctl.jobs.backends.protocol import Backend
from shardctl.jobs.ending import TimeLimits
from shardctl.jobs.leftovers import leftovers_of
from shardctl.jobs.prepare import Preparer, check_jobs
from shardctl.jobs.progress import Watcher
from shardctl.jobs.run import Run
from shardctl.jobs.runner import Runner
from shardctl.jobs.script import JobScript
from shardctl.sharding.agreement import Agreement
from shardctl.sharding.plan import load_plan
from shardctl.sharding.split import Split


def complete(
    project: Project, run: Run, backend: Backend, fail_fast: bool, watcher: Watcher
) -> Signals | None:
    """Returns the signal that stopped it, if one did."""
    check_jobs(project, backend, run.jobs)
    with run.owned(), checkout_of(project).running_tests():
        splits = pinned_splits(project, run)
        time_limits = {plan: _time_limits(split) for plan, split in splits.items()}
        runner = Runner(run, backend, time_limits, fail_fast, watcher)
        with runner.catching_signals():
            # What a killed runner left running is waited for, not run twice.
            runner.wait_for([job for job in run.jobs if job.launched and not job.is_over])
            if not runner.stopped_by:
                runner.run(_next_attempts(project, run, Preparer(project, splits, fail_fast)))
    return runner.stopped_by


def pinned_splits(project: Project, run: Run) -> dict[str, Split]:
    plans = sorted({job.plan for job in run.jobs})
    return {plan: load_plan(project, str(run.folder / plan), project.cwd, Agreement()) for plan in plans}


def _time_limits(split: Split) -> TimeLimits:
    own = {}
    for test in split.suite.tests:
        if test.entry and test.entry.timeout_seconds:
            own[test.id] = test.entry.timeout_seconds
    return TimeLimits(own, default=split.options.pytest.test_timeout)


def _next_attempts(project: Project, run: Run, preparer: Preparer) -> list[JobScript]:
    scripts = []
    for leftover in leftovers_of(project, run):
        script = preparer.begin_attempt(leftover.job, leftover.only)
        script.write_test_lists()
        leftover.job.save()
        scripts.append(script)
    return scripts
