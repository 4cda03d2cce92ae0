"""Gets jobs ready to be launched: checks that they can start, and works out what each attempt runs."""

import os
from collections.abc import Collection, Mapping, Sequence

from shardctl.commands.build import CommandBuilder
from shardctl.commands.isolation import Isolation, isolated_ids
from shardctl.config.project import Project
from shardctl.errors import ShardctlError, some
from shardctl.jobs.backends.protocol import Backend
from shardctl.jobs.job import Job
from shardctl.jobs.script import JobScript, Step
from shardctl.sharding.split import Split
from shardctl.suite.pytest_args import NO_ISOLATION
from shardctl.suite.tests import Test


def check_jobs(project: Project, backend: Backend, jobs: Sequence[Job]) -> None:
    """Refuse jobs that could never start from this environment."""
    unset = [name for name in project.settings.pytest.secrets if name not in os.environ]
    if unset:
        raise ShardctlError(f"the secrets {some(unset)} are not set in this environment.")
    for job in jobs:
        backend.check(job)


def _ids_by_launch(tests: Sequence[Test]) -> list[list[str]]:
    """Each ISOLATION test has a launch of its own. They go first, as they do in the plugin."""
    isolated: dict[str, list[str]] = {test: [] for test in isolated_ids(tests)}
    together: list[str] = []
    for test in tests:
        isolated.get(test.id, together).append(test.id)
    if isolated and not together:
        return list(isolated.values())
    return [*isolated.values(), together]  # even an empty shard starts pytest, to leave a record


class Preparer:
    """Makes the scripts of one run's jobs. It writes none of them."""

    def __init__(self, project: Project, splits: Mapping[str, Split], fail_fast: bool) -> None:
        """`splits` are all those of the run, each by its `Job.plan`."""
        self._project = project
        self._splits = splits
        self._fail_fast = fail_fast
        self._stage_sizes: dict[str, int] = {}
        for split in splits.values():
            if stage := split.options.destination.stage:
                self._stage_sizes[stage] = split.splits

    def begin_attempt(self, job: Job, only: Collection[str] | None = None) -> JobScript:
        """Move the job on to its next attempt, for the tests in `only` or for its whole shard."""
        split = self._splits[job.plan]
        shard = [split.suite.tests[index] for index in split.running(job.group)]
        tests = [test for test in shard if only is None or test.id in only]
        job.begin_attempt(len(tests))
        return JobScript(self._project, job, self._steps(job, tests, len(shard)), self._fail_fast)

    def _steps(self, job: Job, tests: Sequence[Test], shard_size: int) -> list[Step]:
        split = self._splits[job.plan]
        builder = CommandBuilder(
            split,
            record=str(job.results_folder),
            stages=self._stage_sizes,
            plan=str(job.plan_file),
            combine=True,
        )
        common_args = []
        if self._fail_fast:
            common_args.append("--exitfirst")
        ids_by_step = [[test.id for test in tests]]
        if Isolation(split, has_plugin=True).needs_a_launch_to_isolate:
            ids_by_step = _ids_by_launch(tests)
            common_args.append(NO_ISOLATION)

        steps = []
        for number, ids in enumerate(ids_by_step, 1):
            args = list(common_args)
            list_file = None
            if len(ids) < shard_size:
                list_file = job.step_file(number)
                args.append(f"--shardctl-only={list_file}")
            command = builder.build(job.group, str(job.folder / "output"), args)
            steps.append(Step(command.export, ids, list_file))
        return steps
