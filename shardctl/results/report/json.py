"""The report for programs. Its keys are public."""

from shardctl.results.lines import Cutter, Limits, problem_lines
from shardctl.results.machine_time import total_hours
from shardctl.results.report.rows import ShardRow
from shardctl.results.report.summary import Report

#: `problems` holds sentences for people, so it names only so many tests. `missing` has them all.
_LIMITS = Limits(tests=50)


def as_json(report: Report) -> dict[str, object]:
    verdict = report.verdict
    return {
        "ok": report.ok,
        "headline": report.headline,
        "shards": [_shard(row) for row in report.shards],
        "failures": verdict.failed,
        "causes": [cause.as_json() for cause in report.causes],
        "problems": problem_lines(verdict, Cutter(_LIMITS)),
        "missing": verdict.missing,
        "waived": report.waived,
        "flaky": verdict.flaky,
        "flaky_causes": [cause.as_json() for cause in report.flaky_causes],
        "notes": report.notes,
        "time": report.spent,
        "machine_hours": total_hours(row.machine_hours for row in report.shards),
        "gpu_hours": total_hours(row.gpu_hours for row in report.shards),
    }


def _shard(row: ShardRow) -> dict[str, object]:
    return {
        "name": row.name,
        "outcomes": row.outcomes,
        "missing": row.missing,
        "predicted": row.predicted,
        "actual": row.actual,
        "wall": row.time.wall,
        "cut_off": row.time.is_cut_off,
        "time": row.time.spent,
        "nodes": row.hardware.nodes,
        "gpus": row.hardware.gpus,
        "machine_hours": row.machine_hours,
        "gpu_hours": row.gpu_hours,
    }
