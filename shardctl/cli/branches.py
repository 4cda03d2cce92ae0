"""The `waivers` commands that compare branches."""

import sys
from pathlib import Path

import click

from shardctl.cli import common
from shardctl.errors import count
from shardctl.files import write_atomic
from shardctl.project import Project
from shardctl.waivers.file import WaivesFile


@click.command()
@click.argument("branches", nargs=-1, metavar="[BRANCH]...")
@click.option("--base", metavar="REF", required=True, help="The branch that the others will be merged into.")
@click.option("--strict", is_flag=True, help="Overlaps fail too.")
@common.waives_file
@common.formats("text", "json")
def conflicts(
    branches: tuple[str, ...], base: str, strict: bool, waives_file: str | None, style: str
) -> None:
    """Find waiver changes that collide across branches.

    With BRANCH, only its conflicts with the base fail; those with other open branches are notices.

    \b
    Example:
      shardctl waivers conflicts HEAD --base origin/main
    """
    from shardctl.waivers.conflicts import find_conflicts
    from shardctl.waivers.history import open_history

    project = Project(waives_file=waives_file)
    with open_history(project) as history:
        findings = find_conflicts(project, history, base, branches)
    failing = ("conflict", "overlap") if strict else ("conflict",)
    if style == "json":
        common.print_json(findings)
    for finding in findings if style == "text" else ():
        lines = [f"{finding.level}: {finding.kind}: {finding.test}"]
        for party in finding.parties:
            terms = f" {party.marker} ({party.bug})" if party.marker else ""
            lines.append(f"    {party.branch} {party.action} {party.test}{terms} in {party.commit}")
        common.print_lines([*lines, f"    {finding.advice}"])
        level = "error" if finding.level in failing else "notice"
        common.annotate(level, "\n".join([*lines, finding.advice]), str(project.waives_file))
    levels = [finding.level for finding in findings]
    common.note(", ".join(count(levels.count(level), level) for level in ("conflict", "overlap", "notice")))
    common.finish(any(level in failing for level in levels))


@click.command()
@click.argument("ref")
@click.argument("other", metavar="[REF]", required=False)
@common.waives_file
@common.formats("text", "json")
def diff(ref: str, other: str | None, waives_file: str | None, style: str) -> None:
    """Show how two branches' waivers differ, and which side lacks each change.

    The second REF defaults to the work tree.

    \b
    Example:
      shardctl waivers diff release/1.2 main
    """
    from shardctl.waivers.compare import WORK_TREE, differences
    from shardctl.waivers.history import open_history

    project = Project(waives_file=waives_file)
    with open_history(project) as history:
        found = differences(project, history, ref, other)
    if style == "json":
        common.print_json(found)
        return
    for test, left, right, action, made_on, port_to in found:
        if made_on:
            terms = (left or right) if made_on == ref else (right or left)
            common.print_lines([f"port to {port_to}: {test} {terms}, {action} on {made_on}"])
        else:
            sides = f"{left or 'not waived'} on {ref}, {right or 'not waived'} on {other or WORK_TREE}"
            common.print_lines([f"changed on both: {test} is {sides}"])


@click.command()
@click.argument("files", nargs=3, metavar="BASE OURS THEIRS")
@click.option(
    "--marker-size", type=click.IntRange(7, 200), default=7, help="The length of conflict markers (git's %L)."
)
@click.option("--path", metavar="FILE", help="Where the file belongs, to find its project (git's %P).")
def merge(files: tuple[str, str, str], marker_size: int, path: str | None) -> None:
    """Merge waives.txt by entry, as a git merge driver. The result replaces OURS.

    \b
    Example:
      shardctl waivers merge base.txt ours.txt theirs.txt
    """
    from shardctl.waivers import merge as merging

    base, ours, theirs = (WaivesFile.read(Path(file)) for file in files)
    merged = merging.merge(Project(Path(path).parent if path else None), base, ours, theirs, marker_size)
    write_atomic(Path(files[1]), merged.text)
    common.note(*(f"conflict: {conflict}" for conflict in merged.conflicts))
    common.finish(merged.conflicts)


@click.command()
@click.argument("ref")
@common.waives_file
def overlay(ref: str, waives_file: str | None) -> None:
    """Print this branch's waivers as they would be once merged with REF.

    On a conflict it prints nothing, and exits 1.

    \b
    Example:
      shardctl waivers overlay origin/main > merged-waives.txt
    """
    from shardctl.waivers import compare
    from shardctl.waivers.conflicts import find_conflicts
    from shardctl.waivers.history import open_history

    project = Project(waives_file=waives_file)
    with open_history(project) as history:
        merged = compare.overlay(project, history, ref)
        findings = (
            find_conflicts(project, history, ref, ["HEAD"], others=False) if history.blob("HEAD") else []
        )
    common.note(
        *(
            f"{found.test} comes back, although {ref} removed it."
            for found in findings
            if found.kind == "revived"
        )
    )
    common.note(*(f"conflict: {conflict}" for conflict in merged.conflicts))
    if not merged.conflicts:
        sys.stdout.buffer.write(merged.text.encode())
    common.finish(merged.conflicts)


COMMANDS = [conflicts, diff, merge, overlay]
