"""shardctl report"""

import click

from shardctl.cli import options, output
from shardctl.results.lines import BRIEF, EVERYTHING
from shardctl.results.report import as_html, as_json, as_junit, as_markdown, as_text
from shardctl.tasks.report import report_on

_FOR_PEOPLE = {"text": as_text, "markdown": as_markdown, "html": as_html}


@click.command()
@options.what_was_asked
@click.option("--durations-path", metavar="FILE", help="Predict from this file, where there is no plan.")
@click.option("--all", "show_all", is_flag=True, help="Cut no list and no message.")
@options.formats("text", "markdown", "html", "junit", "json")
def report(
    results: tuple[str, ...],
    plans: tuple[str, ...],
    stage_list: str | None,
    durations_path: str | None,
    show_all: bool,
    style: str,
) -> None:
    """Summarize all shards. It exits 0 whatever they did; `verify` is the gate.

    \b
    Examples:
      shardctl report results/ --format html > report.html
      shardctl report results/ --format junit > junit.xml
    """
    summary = report_on(results, plans, stage_list, durations_path)
    output.note(*summary.notes)
    if style == "json":
        output.print_json(as_json(summary))
    elif style == "junit":
        output.print_lines([as_junit(summary)])
    else:
        output.print_lines([_FOR_PEOPLE[style](summary, EVERYTHING if show_all else BRIEF)])
