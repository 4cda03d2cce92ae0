"""shardctl waivers audit"""

from collections.abc import Sequence
from datetime import date

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.errors import count
from shardctl.results.load import ResultFiles, load
from shardctl.shell import split_words
from shardctl.stages.waiver_reach import passed_everywhere
from shardctl.suite import whole
from shardctl.waivers.audit import findings as audits
from shardctl.waivers.audit.findings import Finding, authors, remove
from shardctl.waivers.audit.relevance import Relevance
from shardctl.waivers.audit.trackers import bug_states
from shardctl.waivers.audit.trials import Trials
from shardctl.waivers.matching import waivers_of


def _findings(
    project: Project,
    results: tuple[str, ...],
    collect: bool,
    prune: bool,
    min_runs: int,
    command: Sequence[str] | None,
) -> "list[Finding]":

    known, ledger = waivers_of(project), load(project, ResultFiles(results))
    trials = Trials(known, ledger, Relevance(project))
    passed, notes = passed_everywhere(project, trials, min_runs)
    states = (
        bug_states(filter(None, map(known.bugs.of, known.entries)), command) if command is not None else {}
    )
    unknown = [state.detail for state in states.values() if state.state == "unknown"]
    notes += [
        f"the state of {count(unknown.count(why), 'bug')} is unknown: {why}" for why in dict.fromkeys(unknown)
    ]
    output.note(*notes)
    if collect:
        found = whole.collected(project)
    else:  # before a waiver is deleted for a name that its file seems to lack, pytest has the last word
        found = whole.collected_in(project, audits.files_in_doubt(known) if prune else ())
    existence = audits.Existence(project, ledger, found, is_whole=collect)
    return audits.audit(known, passed, existence, states, date.today())


@click.command()
@click.argument("results", nargs=-1, metavar="[RESULTS]...")
@click.option(
    "--min-runs", type=click.IntRange(1), default=3, show_default=True, help="Passes needed on each platform."
)
@click.option(
    "--bug-command", metavar="CMD", help="Prints open or closed for {id}, by default its last argument."
)
@click.option("--offline", is_flag=True, help="Ask no bug tracker.")
@options.collect
@click.option("--prune", is_flag=True, help="Remove the waivers whose tests passed, or are certainly gone.")
@options.waives_file
@options.formats("text", "json")
def audit(
    results: tuple[str, ...],
    min_runs: int,
    bug_command: str | None,
    offline: bool,
    collect: bool,
    prune: bool,
    waives_file: str | None,
    style: str,
) -> None:
    """List the waivers that should go, from runs with --shardctl-run-waived.

    \b
    Example:
      shardctl waivers audit nightly-results/ --prune
    """

    project = Project(waives_file=waives_file)
    command = split_words(bug_command) if bug_command else project.settings.waivers.bug_command
    findings = _findings(project, results, collect, prune, min_runs, None if offline else command)
    written = authors(project) if findings else {}
    prunable = [finding.waiver for finding in findings if finding.prunable]
    pruned = remove(project, prunable).comments if prune and prunable else {}
    rows, lines = [], []
    for waiver, reasons, can_go in findings:
        author, days = written.get(waiver.line, (None, None))
        is_pruned, comments = waiver.raw in pruned, pruned.get(waiver.raw, [])
        facts = {"reasons": reasons, "prunable": can_go, "pruned": is_pruned, "comments": comments}
        rows.append(waivers_of(project).describe(waiver) | facts | {"author": author, "age_days": days})
        age = f"{count(days or 0, 'day')} old, by {author}" if author else "not committed"
        lines += [f"pruned: {comment}" for comment in comments]
        lines.append(f"pruned: {waiver.raw}" if is_pruned else f"line {waiver.line}: {waiver.raw}")
        lines.append(f"    {'; '.join(reasons)} ({age})")
    output.print_json(rows) if style == "json" else output.print_lines(lines)
    output.finish(any(finding.waiver.raw not in pruned for finding in findings))
