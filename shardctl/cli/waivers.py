"""The `waivers` commands that concern one checkout. Those that compare branches are in branches.py."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shardctl.cli import branches, common
from shardctl.errors import ShardctlError, count
from shardctl.files import shown, write_atomic
from shardctl.project import Project, split_tags
from shardctl.waivers.existence import SourceTree, source_tree
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.matching import Waivers, applies

if TYPE_CHECKING:
    from shardctl.waivers.audit import Finding

collect_flag = click.option(
    "--collect", is_flag=True, help="Ask pytest which tests exist. This imports them."
)


@click.group(commands=branches.COMMANDS)
def waivers() -> None:
    """List, check, merge and audit waives.txt.

    \b
    Example:
      shardctl waivers check --fix
    """


@waivers.command("list")
@click.option("--bug", help="Only this bug's waivers.")
@click.option(
    "--platform", "platforms", metavar="TAG", multiple=True, help="Only those that apply on this platform."
)
@common.waives_file
@common.formats("text", "json")
def list_(bug: str | None, platforms: tuple[str, ...], waives_file: str | None, style: str) -> None:
    """Print the waivers.

    \b
    Example:
      shardctl waivers list --platform H100 --format json
    """
    known = Waivers.of(Project(waives_file=waives_file))
    entries = known.bugs.held_by(known.bugs.parse(bug), known.entries) if bug else known.entries
    if tags := split_tags(*platforms):
        from shardctl.stages.table import StageTable

        names = StageTable(known.project).names  # a stage's name stands for all of its tags
        tags += [
            own for tag in tags if tag in names for own in (names[tag][0].name, *names[tag][0].platforms)
        ]
        entries = [entry for entry in entries if applies(entry, tags)]
    if style == "json":
        common.print_json(list(map(known.describe, entries)))
    else:
        common.print_lines(entry.raw.strip() for entry in entries)


def _existence(project: Project, collect: bool) -> Callable[[str], str | None]:
    """Says why a test does not exist, or None if it may."""
    if not collect:
        return source_tree(project).missing
    from shardctl.sharding.whole import collected

    return collected(project).missing


def _declared_platforms(project: Project) -> set[str] | None:
    if not project.settings.get("platforms"):
        return None
    from shardctl.stages.table import StageTable

    return StageTable(project).declared_tags()


@waivers.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--fix", is_flag=True, help="Sort, and drop exact repeats and stray markers.")
@collect_flag
@click.option("--staged", is_flag=True, help="Check what git would commit, rather than the work tree.")
@click.option("--skip-existence", is_flag=True, help="Do not look for tests that no longer exist.")
@common.waives_file
@common.formats("text", "json")
def check(
    files: tuple[str, ...],
    fix: bool,
    collect: bool,
    staged: bool,
    skip_existence: bool,
    waives_file: str | None,
    style: str,
) -> None:
    """Report every problem in waives.txt.

    \b
    Example:
      shardctl waivers check --collect
    """
    from shardctl.waivers import check as checks

    if staged and (files or fix or collect):
        raise ShardctlError("--staged cannot be used with FILE, --fix or --collect.")
    project = Project(waives_file=waives_file)
    paths = list(map(Path, files)) or [project.waives_file] * project.has_waivers
    missing = None if skip_existence else _existence(project, collect)
    if staged:
        from shardctl.waivers.history import open_history

        with open_history(project) as history:
            staged_text, deleted = history.staged(project.base)
        missing = missing and SourceTree(project.base, deleted).missing
    found = []
    for path in paths:
        if fix:
            with project.editing(path):
                file = WaivesFile.read(path)
                if (text := checks.fixed(project, file)) != file.text:
                    write_atomic(path, text)
                    common.note(f"fixed {file.name}")
        file = WaivesFile(staged_text, shown(path)) if staged else WaivesFile.read(path)
        problems = checks.check(project, file, _declared_platforms(project), missing)
        found += [{"file": file.name, "line": line, "message": message} for line, message in problems]
        for line, message in problems if style == "text" else ():
            common.print_lines([f"{file.name}:{line}: {message}"])
            common.annotate("error", message, file.name, line)
    if style == "json":
        common.print_json(found)
    if not paths:
        common.note(f"there is no {project.waives_file}, so there is nothing to check.")
    common.finish(found)


def _findings(
    project: Project,
    results: tuple[str, ...],
    collect: bool,
    prune: bool,
    min_runs: int,
    command: list[str] | None,
) -> "list[Finding]":
    from datetime import date

    from shardctl.results.load import ResultFiles, load
    from shardctl.sharding import whole
    from shardctl.stages.coverage import passed_everywhere
    from shardctl.waivers import audit as audits
    from shardctl.waivers.relevance import Relevance
    from shardctl.waivers.trackers import bug_states
    from shardctl.waivers.trials import Trials

    known, ledger = Waivers.of(project), load(project, ResultFiles(results))
    trials = Trials(known, ledger, Relevance(project))
    passed, notes = passed_everywhere(project, trials, min_runs)
    states = (
        bug_states(filter(None, map(known.bugs.of, known.entries)), command) if command is not None else {}
    )
    unknown = [state.detail for state in states.values() if state.state == "unknown"]
    notes += [
        f"the state of {count(unknown.count(why), 'bug')} is unknown: {why}" for why in dict.fromkeys(unknown)
    ]
    common.note(*notes)
    if collect:
        found = whole.collected(project)
    else:  # before a waiver is deleted for a name that its file seems to lack, pytest has the last word
        found = whole.collected_in(project, audits.files_in_doubt(known) if prune else ())
    existence = audits.Existence(project, ledger, found, is_whole=collect)
    return audits.audit(known, passed, existence, states, date.today())


@waivers.command()
@click.argument("results", nargs=-1, metavar="[RESULTS]...")
@click.option(
    "--min-runs", type=click.IntRange(1), default=3, show_default=True, help="Passes needed on each platform."
)
@click.option(
    "--bug-command", metavar="CMD", help="Prints open or closed for {id}, by default its last argument."
)
@click.option("--offline", is_flag=True, help="Ask no bug tracker.")
@collect_flag
@click.option("--prune", is_flag=True, help="Remove the waivers whose tests passed, or are certainly gone.")
@common.waives_file
@common.formats("text", "json")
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
    from shardctl.sharding.shell import split_words
    from shardctl.waivers.audit import authors, remove

    project = Project(waives_file=waives_file)
    command = split_words(bug_command) if bug_command else project.setting("waivers", "bug-command", [])
    findings = _findings(project, results, collect, prune, min_runs, None if offline else command)
    written = authors(project) if findings else {}
    prunable = [finding.waiver for finding in findings if finding.prunable]
    pruned = remove(project, prunable).comments if prune and prunable else {}
    rows, lines = [], []
    for waiver, reasons, can_go in findings:
        author, days = written.get(waiver.line, (None, None))
        is_pruned, comments = waiver.raw in pruned, pruned.get(waiver.raw, [])
        facts = {"reasons": reasons, "prunable": can_go, "pruned": is_pruned, "comments": comments}
        rows.append(Waivers.of(project).describe(waiver) | facts | {"author": author, "age_days": days})
        age = f"{count(days or 0, 'day')} old, by {author}" if author else "not committed"
        lines += [f"pruned: {comment}" for comment in comments]
        lines.append(f"pruned: {waiver.raw}" if is_pruned else f"line {waiver.line}: {waiver.raw}")
        lines.append(f"    {'; '.join(reasons)} ({age})")
    common.print_json(rows) if style == "json" else common.print_lines(lines)
    common.finish(any(finding.waiver.raw not in pruned for finding in findings))
