"""Sums up the results that a command line names."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from shardctl.config.project import Project
from shardctl.config.settings import DEFAULT_DURATIONS
from shardctl.durations.file import load_durations
from shardctl.durations.prediction import predicted_seconds
from shardctl.durations.setups import load_setups
from shardctl.jobs.allocations import allocations_by_stages, allocations_in_run
from shardctl.jobs.run import Run
from shardctl.results.report import Report
from shardctl.results.report.rows import Predict
from shardctl.results.report.summary import Allocations
from shardctl.results.verdict import Verdict
from shardctl.tasks.verify import names_one_run, verify_results


def report_on(
    results: Sequence[str], plan_paths: Sequence[str], stage_list: str | None, durations_path: str | None
) -> Report:
    """Results that are not there make it red. A pipeline in which no shard started still needs its report."""
    present = [name for name in results if Path(name).exists()]
    verdict = verify_results(present, plan_paths, stage_list, need_proof=False)
    absent = [f"{name} does not exist" for name in results if name not in present]
    verdict = replace(verdict, problems=absent + verdict.problems)
    arguments = [*results, *(f"--plan={path}" for path in plan_paths)]
    if stage_list is not None:
        arguments.append(f"--stage-list={stage_list}")
    return Report(verdict, _prediction(verdict, durations_path), _allocations(present), arguments=arguments)


def _prediction(verdict: Verdict, durations_path: str | None) -> Predict | None:
    """By the file that was named, or else by the usual one, if it is there and a shard has no estimate."""
    path = Path(durations_path or DEFAULT_DURATIONS)
    lacks_estimates = any(shard.estimate is None for shard in verdict.shards)
    if durations_path or (lacks_estimates and path.exists()):
        return partial(predicted_seconds, load_durations(path), load_setups(path))
    return None


def _allocations(results: Sequence[str]) -> Allocations:
    if names_one_run(results):
        return allocations_in_run(Run(Path(results[0])))
    return allocations_by_stages(Project().settings)
