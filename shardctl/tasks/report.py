"""Sums up the results that a command line names."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shardctl.config.settings import DEFAULT_DURATIONS
from shardctl.durations.file import load_durations
from shardctl.durations.prediction import predicted_seconds
from shardctl.durations.setups import load_setups
from shardctl.results.report import Predict, Report, summarize
from shardctl.results.verdict import Verdict
from shardctl.tasks.verify import verify_results


class JudgedReport(NamedTuple):
    summary: Report
    #: For a format that shows more than the summary, such as each test's place in time.
    verdict: Verdict


def report_on(
    results: Sequence[str], plan_paths: Sequence[str], stage_list: str | None, durations_path: str | None
) -> JudgedReport:
    verdict = verify_results(results, plan_paths, stage_list, need_proof=False)
    return JudgedReport(summarize(verdict, _prediction(verdict, durations_path)), verdict)


def _prediction(verdict: Verdict, durations_path: str | None) -> Predict | None:
    """By the file that was named, or else by the usual one, if it is there and a shard has no estimate."""
    path = Path(durations_path or DEFAULT_DURATIONS)
    lacks_estimates = any(shard.estimate is None for shard in verdict.shards)
    if durations_path or (lacks_estimates and path.exists()):
        return partial(predicted_seconds, load_durations(path), load_setups(path))
    return None
