"""A pipeline's last step but `verify`: writes the reports, combines coverage, and keeps the durations."""

from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.errors import ShardctlError
from shardctl.files import shown, write_atomic
from shardctl.jobs.allocations import allocations_by_stages
from shardctl.pipeline.folder import Pipeline, mark_of_use
from shardctl.results.coverage.session_data import CoverageReport
from shardctl.results.report import Report, as_html, as_junit, as_markdown
from shardctl.results.verdict import Verdict
from shardctl.tasks.coverage import CombinedCoverage, combine_coverage
from shardctl.tasks.update_durations import update_durations
from shardctl.tasks.verify import judge_pipeline


class Reported(NamedTuple):
    report: Report
    coverage: CombinedCoverage | None
    notes: list[str]


def report_pipeline(pipeline: Pipeline) -> Reported:
    """Whatever the shards did or left undone, the reports get written."""
    project = Project()
    verdict = judge_pipeline(project, pipeline)
    notes = list(verdict.notes)
    coverage_xml = CoverageReport("xml", str(pipeline.report.absolute() / "coverage.xml"))
    coverage = None
    try:
        coverage = combine_coverage(verdict, more=[coverage_xml])
    except ShardctlError as error:
        notes.append(f"the coverage is not combined: {error}")

    report = Report(
        verdict,
        allocations=allocations_by_stages(project.settings),
        coverage=coverage.in_words() if coverage else None,
        arguments=[shown(pipeline.folder)],
    )
    texts = {"report.md": as_markdown(report), "report.html": as_html(report), "junit.xml": as_junit(report)}
    for name, text in texts.items():
        write_atomic(pipeline.report / name, project.secrets.hide_in_output(text) + "\n")
    _keep_durations(pipeline, verdict)
    return Reported(report, coverage, notes)


def _keep_durations(pipeline: Pipeline, verdict: Verdict) -> None:
    for stage, file in {shard.stage: shard.durations for shard in pipeline.shards}.items():
        sessions = [session for shard in verdict.shards if shard.stage == stage for session in shard.sessions]
        folders = sorted({str(Path(session.file).parent) for session in sessions if session.results})
        if folders:
            update_durations(folders, durations_path=str(pipeline.durations / file), stage=stage)
            mark_of_use(pipeline.durations / file).touch()
