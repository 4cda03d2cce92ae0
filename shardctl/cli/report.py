"""shardctl report"""

import click

from shardctl.cli import options, output
from shardctl.results.report import as_html, as_markdown, as_text
from shardctl.tasks.report import report_on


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
    summary, verdict = report_on(results, plans, stage_list, durations_path)
    output.note(*summary.notes)
    if style == "json":
        output.print_json(summary)
    elif style == "html":
        output.print_lines([as_html(summary, verdict)])
    elif style == "markdown":
        output.print_lines([as_markdown(summary)])
    else:
        output.print_lines([as_text(summary)])
