"""shardctl waivers conflicts"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.errors import count
from shardctl.waivers.branches.conflicts import find_conflicts
from shardctl.waivers.branches.repository import open_repository


@click.command()
@click.argument("branches", nargs=-1, metavar="[BRANCH]...")
@click.option("--base", metavar="REF", required=True, help="The branch that the others will be merged into.")
@click.option("--strict", is_flag=True, help="Overlaps fail too.")
@options.waives_file
@options.formats("text", "json")
def conflicts(
    branches: tuple[str, ...], base: str, strict: bool, waives_file: str | None, style: str
) -> None:
    """Find waiver changes that collide across branches.

    With BRANCH, only its conflicts with the base fail; those with other open branches are notices.

    \b
    Example:
      shardctl waivers conflicts HEAD --base origin/main
    """

    project = Project(waives_file=waives_file)
    with open_repository(project) as history:
        findings = find_conflicts(project, history, base, branches)
    failing = ("conflict", "overlap") if strict else ("conflict",)
    if style == "json":
        output.print_json(findings)
    for finding in findings if style == "text" else ():
        lines = [f"{finding.level}: {finding.kind}: {finding.test}"]
        for party in finding.parties:
            terms = f" {party.marker} ({party.bug})" if party.marker else ""
            lines.append(f"    {party.branch} {party.action} {party.test}{terms} in {party.commit}")
        output.print_lines([*lines, f"    {finding.advice}"])
        level = "error" if finding.level in failing else "notice"
        output.annotate(level, "\n".join([*lines, finding.advice]), str(project.waives_file))
    levels = [finding.level for finding in findings]
    output.note(", ".join(count(levels.count(level), level) for level in ("conflict", "overlap", "notice")))
    output.finish(any(level in failing for level in levels))
