"""Writes the coverage data and reports of all shards together, where pytest-cov would have."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import some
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

    def in_words(self) -> str:
        if self.gaps:
            return f"{self.total.text}, without some or all of {some(self.gaps)}"
        return self.total.text


def combine_coverage(verdict: Verdict, more: Sequence[CoverageReport] = ()) -> CombinedCoverage | None:
    """Of the sessions that a verdict counts. None if they kept no data."""
    gathered = gather(verdict.shards)
    parts = gathered.parts
    if not parts:
        return None
    from shardctl.results.coverage.combined import combined

    reports = dict.fromkeys([*(report for part in parts for report in part.description.reports), *more])
    unfinished = [shard for shard in verdict.shards if shard.missing or not shard.sessions]
    gaps = list(dict.fromkeys(shard.name for shard in [*gathered.gaps, *unfinished]))
    table = ""
    with combined(parts, Project().root) as whole:
        written = [whole.save()]
        for report in reports:
            if report.kind in _TABLES:
                table = whole.table(report)
            else:
                written.append(whole.write(report))
        return CombinedCoverage(whole.total, table, written, gaps)
