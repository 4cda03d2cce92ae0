"""shardctl waivers audit"""

from collections.abc import Iterator
from typing import Any

import click

from shardctl.cli import options, output
from shardctl.errors import count
from shardctl.tasks import audit as task
from shardctl.tasks.audit import AuditedWaiver, AuditRequest, Authorship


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
def audit(style: str, **request: Any) -> None:
    """List the waivers that should go, from runs with --shardctl-run-waived.

    \b
    Example:
      shardctl waivers audit nightly-results/ --prune
    """
    report = task.audit(AuditRequest(**request))
    output.note(*report.notes)
    if style == "json":
        output.print_json([_as_json(audited) for audited in report.waivers])
    else:
        output.print_lines(_as_text(report.waivers))
    if not report.waivers:
        output.all_clear("no waiver is known to be stale.", style)
    output.finish(any(not audited.is_pruned for audited in report.waivers))


def _as_json(audited: AuditedWaiver) -> dict[str, object]:
    row = {
        **audited.description,
        "reasons": audited.reasons,
        "prunable": audited.is_prunable,
        "pruned": audited.is_pruned,
        "comments": audited.comments,
        "author": None,
        "age_days": None,
    }
    if audited.authorship:
        row["author"] = audited.authorship.author
        row["age_days"] = audited.authorship.age_days
    return row


def _as_text(waivers: list[AuditedWaiver]) -> Iterator[str]:
    for audited in waivers:
        if audited.is_pruned:
            for line in (*audited.comments, audited.waiver.raw):
                yield f"pruned: {line}"
        else:
            yield f"line {audited.waiver.line}: {audited.waiver.raw}"
        yield f"    {'; '.join(audited.reasons)} ({_age(audited.authorship)})"


def _age(authorship: Authorship | None) -> str:
    if authorship is None:
        return "not committed"
    return f"{count(authorship.age_days, 'day')} old, by {authorship.author}"
