"""Judges the results that a command line names."""

from collections.abc import Sequence
from pathlib import Path

from shardctl.config.project import Project
from shardctl.config.stage_names import StageNames
from shardctl.errors import ShardctlError
from shardctl.jobs.criteria import judge_here
from shardctl.jobs.run import Run, is_run_folder
from shardctl.jobs.verdict import judge_run
from shardctl.pipeline.folder import Pipeline, is_pipeline_folder
from shardctl.results.criteria import Groups, PlannedTests
from shardctl.results.judge import describe
from shardctl.results.ledger import Ledger
from shardctl.results.load import ResultFiles, load
from shardctl.results.verdict import Verdict
from shardctl.sharding.planned_tests import read_planned_tests


def verify_results(
    results: Sequence[str], plan_paths: Sequence[str], stage_list: str | None, *, need_proof: bool = True
) -> Verdict:
    """Without `need_proof`, JUnit XML is taken as it is where no plan says what it should hold."""
    project = Project()
    groups = _groups_asked_for(project, stage_list)
    if not plan_paths and names_one_run(results):
        return judge_run(project, Run(Path(results[0])), groups)  # it holds its own plans
    if not plan_paths and _is_pipeline_folder(results):
        return judge_pipeline(project, Pipeline(Path(results[0])), groups)
    plans = [read_planned_tests(Path(path)) for path in plan_paths]
    ledger = load(project, ResultFiles(results), known=_planned_ids(plans))
    if plans or not _is_only_junit(ledger):
        return judge_here(project, ledger, plans, groups)
    if need_proof:
        raise ShardctlError("JUnit XML does not say which tests should have run. Give the plan with --plan.")
    return describe(ledger)


def judge_pipeline(project: Project, pipeline: Pipeline, groups: Groups | None = None) -> Verdict:
    """Of all the shards that were planned, unless `groups` asks for others."""
    plans = [read_planned_tests(file) for file in pipeline.plan_files]
    folders = [pipeline.results] if pipeline.results.is_dir() else []
    ledger = load(project, ResultFiles(folders), known=_planned_ids(plans))
    return judge_here(project, ledger, plans, groups or pipeline.groups)


def _groups_asked_for(project: Project, stage_list: str | None) -> Groups | None:
    if stage_list is None:
        return None
    chosen = StageNames(project.settings).in_list(stage_list)
    return {shards.stage.name: shards.groups for shards in chosen}


def names_one_run(results: Sequence[str]) -> bool:
    return len(results) == 1 and is_run_folder(Path(results[0]))


def _is_pipeline_folder(results: Sequence[str]) -> bool:
    return len(results) == 1 and is_pipeline_folder(Path(results[0]))


def _planned_ids(plans: Sequence[PlannedTests]) -> dict[str, str]:
    """Each planned test's id, by the id that it runs under."""
    ids = {}
    for plan in plans:
        for tests in plan.tests:
            ids.update({test: test for test in tests})
    for plan in plans:
        ids.update(plan.renamed)
    return ids


def _is_only_junit(ledger: Ledger) -> bool:
    return bool(ledger.sessions) and all(session.is_junit for session in ledger.sessions)
