"""After a run, leaves the JUnit XML and the coverage of all shards where pytest's options ask for them."""

from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import write_atomic
from shardctl.jobs.complete import pinned_splits
from shardctl.jobs.run import Run
from shardctl.jobs.verdict import judge_run
from shardctl.results.report import Report, as_junit
from shardctl.results.verdict import Verdict
from shardctl.suite.invocation import Invocation, has_placeholder
from shardctl.suite.pytest_args import junit_path, values_of
from shardctl.tasks.coverage import CombinedCoverage, combine_coverage


class RunOutputs(NamedTuple):
    coverage: CombinedCoverage | None = None
    #: What went wrong. It does not change the verdict.
    notes: tuple[str, ...] = ()


def write_outputs(project: Project, run: Run, verdict: Verdict) -> RunOutputs:
    try:
        if run.has_junit_files:
            _write_junit(project, run, verdict)
        return RunOutputs(combine_coverage(verdict))
    except (ShardctlError, OSError) as error:
        return RunOutputs(notes=(f"the shards' files are not combined: {error}",))


def _write_junit(project: Project, run: Run, verdict: Verdict) -> None:
    """Each file gets the shards of the stages that name it."""
    groups_by_file: dict[Path, dict[str | None, list[int]]] = {}
    for plan, split in pinned_splits(project, run).items():
        if file := _shared_junit_file(split.options.pytest):
            groups = [job.group for job in run.jobs if job.plan == plan]
            groups_by_file.setdefault(file, {})[split.options.destination.stage] = groups
    for file, groups_by_stage in groups_by_file.items():
        has_all_shards = sum(map(len, groups_by_stage.values())) == len(run.jobs)
        own_verdict = verdict if has_all_shards else judge_run(project, run, groups_by_stage)
        text = as_junit(Report(own_verdict))
        write_atomic(file, project.secrets.hide_in_output(text) + "\n")


def _shared_junit_file(pytest: Invocation) -> Path | None:
    """None if there is none, or if each shard has its own."""
    given = values_of(pytest.all_args(), "--junitxml", "--junit-xml")
    if not given or has_placeholder(given[-1]):
        return None
    return junit_path(pytest.cwd, given[-1])
