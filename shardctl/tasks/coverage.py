"""Writes the coverage data and reports of all shards together, where pytest-cov would have."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.results.coverage.gathering import gather
from shardctl.results.coverage.session_data import CoverageReport, Total
from shardctl.results.verdict import Verdict

_TABLES = ("term", "term-missing")


class CombinedCoverage(NamedTuple):
    total: Total
    #: What --cov-report asked to have printed. Empty if nothing.
    table: str
    written: list[Path]
    #: The shards that left no data for some or all of their tests.
    gaps: list[str]


def combine_coverage(verdict: Verdict, more: Sequence[CoverageReport] = ()) -> CombinedCoverage | None:
    """Of the sessions that a verdict counts. None if they kept no data."""
    gathered = gather(verdict.shards)
    parts = gathered.parts
    if not parts:
        return None
    from shardctl.results.coverage.combined import combined

    reports = dict.fromkeys([*(report for part in parts for report in part.description.reports), *more])
    table = ""
    with combined(parts, Project().root) as whole:
        written = [whole.save()]
        for report in reports:
            if report.kind in _TABLES:
                table = whole.table(report)
            else:
                written.append(whole.write(report))
        return CombinedCoverage(whole.total, table, written, gaps=[shard.name for shard in gathered.gaps])
