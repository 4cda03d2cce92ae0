"""From what `verify` and `report` are given to their verdict."""

from collections.abc import Sequence
from pathlib import Path

from shardctl.config.project import Project
from shardctl.config.shards import split_tags
from shardctl.errors import ShardctlError
from shardctl.jobs.run import Run
from shardctl.jobs.verdict import verdict_of
from shardctl.results.findings import Verdict
from shardctl.results.load import ResultFiles, load
from shardctl.results.question import Groups, Planned
from shardctl.results.verdict import describe, judge
from shardctl.sharding.promise import read_promise
from shardctl.stages.bot import named_shards
from shardctl.stages.table import StageTable
from shardctl.waivers.question import question_here


def _groups(project: Project, stage_list: str) -> Groups:

    table = StageTable(project).require_stages()
    groups: dict[str | None, set[int]] = {}
    for stage, group in map(table.find, named_shards(table, split_tags(stage_list) or [""])):
        groups.setdefault(stage.name, set()).add(group or 1)
    return groups


def _plans(paths: Sequence[str]) -> list[Planned]:
    if not paths:
        return []

    return [read_promise(Path(path)) for path in paths]


def verdict_on(
    results: Sequence[str], plan_paths: Sequence[str], stage_list: str | None, need_proof: bool = True
) -> Verdict:
    """Without `need_proof`, JUnit XML is taken as it is where no plan says what it should hold."""
    project = Project()
    groups = None if stage_list is None else _groups(project, stage_list)
    if len(results) == 1 and not plan_paths and Path(results[0], "run.json").exists():
        return verdict_of(project, Run(Path(results[0])), groups)  # a run's folder holds its plans
    plans = _plans(plan_paths)
    known = {test: test for plan in plans for tests in plan.tests for test in tests}
    known.update(pair for plan in plans for pair in plan.renamed.items())
    ledger = load(project, ResultFiles(results), known)
    if ledger.sessions and not plans and all(session.is_junit for session in ledger.sessions):
        if need_proof:
            raise ShardctlError(
                "JUnit XML does not say which tests should have run. Give the plan with --plan."
            )
        return describe(ledger)
    return judge(ledger, question_here(project)._replace(plans=plans, groups=groups))
