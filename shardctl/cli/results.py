"""verify and report."""

from functools import partial
from pathlib import Path

import click

from shardctl.cli import common
from shardctl.durations.file import DEFAULT_DURATIONS, load_durations
from shardctl.durations.setups import load_setups, predicted_seconds
from shardctl.errors import count
from shardctl.proof import verdict_on
from shardctl.results import report as reports

what_was_asked = common.stacked(
    common.results,
    click.option("--plan", "plans", metavar="FILE", multiple=True, help="The plan that the shards ran."),
    click.option("--stage-list", metavar="LIST", help="Just these stages and shards, named as for /bot run."),
)


@click.command()
@what_was_asked
@common.formats("text", "json")
def verify(results: tuple[str, ...], plans: tuple[str, ...], stage_list: str | None, style: str) -> None:
    """Exit 0 only if every test passed, on this code and in each environment.

    RESULTS are folders of --shardctl-record, or JUnit XML files, which need --plan.

    \b
    Examples:
      shardctl verify results/
      shardctl verify results/ --stage-list "H100-PyTorch-2"
    """
    verdict = verdict_on(results, plans, stage_list)
    shards, tests = len(verdict.shards), sum(len(shard.results) for shard in verdict.shards)
    common.note(*verdict.notes)
    if style == "json":
        common.print_json({"ok": verdict.ok, **vars(verdict), "shards": shards, "tests": tests})
    else:
        lines = [*map(reports.flaky_line, verdict.flaky), *reports.problems_of(verdict)]
        lines += [f"{failure.outcome}: {failure.test} ({failure.place})" for failure in verdict.failed]
        proof = f"verified: {count(tests, 'test')} ran exactly once in {count(shards, 'shard')}"
        common.print_lines([*lines, proof if verdict.ok else "NOT verified"])
    common.finish(not verdict.ok)


@click.command()
@what_was_asked
@click.option("--durations-path", metavar="FILE", help="Predict from this file, where there is no plan.")
@common.formats("text", "markdown", "html", "json")
def report(
    results: tuple[str, ...],
    plans: tuple[str, ...],
    stage_list: str | None,
    durations_path: str | None,
    style: str,
) -> None:
    """Summarize all shards. It exits 0 whatever they did; `verify` is the gate.

    \b
    Example:
      shardctl report results/ --format html > report.html
    """
    verdict = verdict_on(results, plans, stage_list, need_proof=False)
    path = Path(durations_path or DEFAULT_DURATIONS)
    if durations_path or (path.exists() and any(shard.estimate is None for shard in verdict.shards)):
        predict = partial(predicted_seconds, load_durations(path), load_setups(path).setups.values())
        summary = reports.summarize(verdict, predict)
    else:
        summary = reports.summarize(verdict)
    common.note(*verdict.notes)
    if style == "json":
        common.print_json(summary)
    elif style == "html":
        common.print_lines([reports.as_html(summary, verdict)])
    else:
        common.print_lines([reports.as_text(summary) if style == "text" else reports.as_markdown(summary)])
