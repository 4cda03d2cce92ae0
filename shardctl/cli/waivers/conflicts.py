"""shardctl waivers conflicts"""

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.errors import count
from shardctl.waivers.branches.collisions import BranchChange, Collision, Severity
from shardctl.waivers.branches.conflicts import find_collisions


@click.command()
@click.argument("branches", nargs=-1, metavar="[BRANCH]...")
@click.option("--base", metavar="REF", required=True, help="The branch that the others will be merged into.")
@click.option(
    "--exclude",
    "excluded",
    metavar="GLOB",
    multiple=True,
    help="Leave out these local and remote branches, besides those of waivers.exclude-branches.",
)
@click.option("--strict", is_flag=True, help="Overlaps fail too.")
@options.waives_file
@options.formats("text", "json")
def conflicts(
    branches: tuple[str, ...],
    base: str,
    excluded: tuple[str, ...],
    strict: bool,
    waives_file: str | None,
    style: str,
) -> None:
    """Find waiver changes that collide across branches.

    With BRANCH, only its conflicts with the base fail; those with other open branches are notices.

    \b
    Example:
      shardctl waivers conflicts HEAD --base origin/main
    """
    project = Project(waives_file=waives_file)
    collisions = find_collisions(project, base, branches, excluded)
    if style == "json":
        output.print_json(collisions)
    else:
        for collision in collisions:
            _print_collision(collision, strict, str(project.waives_file))
    levels = [collision.level for collision in collisions]
    output.note(", ".join(count(levels.count(level), level) for level in Severity))
    output.finish(any(level.fails(strict) for level in levels))


def _print_collision(collision: Collision, strict: bool, file: str) -> None:
    lines = [f"{collision.level}: {collision.kind}: {collision.test}"]
    lines += [f"    {_describe(party)}" for party in collision.parties]
    output.print_lines([*lines, f"    {collision.advice}"])
    annotation = "error" if collision.level.fails(strict) else "notice"
    output.annotate(annotation, "\n".join([*lines, collision.advice]), file)


def _describe(change: BranchChange) -> str:
    waiver = change.test
    if change.marker:
        waiver += f" {change.marker} ({change.bug})"
    return f"{change.branch} {change.action} {waiver} in {change.commit}"
