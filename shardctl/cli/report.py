"""shardctl report"""

from functools import partial
from pathlib import Path

import click

from shardctl.cli import options, output
from shardctl.durations.file import DEFAULT_DURATIONS, load_durations
from shardctl.durations.setups import load_setups, predicted_seconds
from shardctl.results import report as reports
from shardctl.tasks.verify import verdict_on


@click.command()
@options.what_was_asked
@click.option("--durations-path", metavar="FILE", help="Predict from this file, where there is no plan.")
@options.formats("text", "markdown", "html", "json")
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
    output.note(*verdict.notes)
    if style == "json":
        output.print_json(summary)
    elif style == "html":
        output.print_lines([reports.as_html(summary, verdict)])
    else:
        output.print_lines([reports.as_text(summary) if style == "text" else reports.as_markdown(summary)])
