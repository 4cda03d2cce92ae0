"""shardctl durations update"""

from pathlib import Path
from typing import Any

import click

from shardctl.cli import options, output
from shardctl.config.project import Project
from shardctl.durations import update as updates
from shardctl.durations.file import dump_durations, load_durations, setups_path
from shardctl.durations.measurements import measurements, without_secrets
from shardctl.durations.setups import dump_setups, load_setups
from shardctl.errors import count, some
from shardctl.files import shown, write_atomic
from shardctl.sharding.options import settle
from shardctl.sharding.request import Request
from shardctl.suite.whole import gone_keys
from shardctl.tasks.requests import inputs_of


def _durations_file(inputs: dict[str, Any]) -> tuple[Project, Path]:
    """The file that a split with these inputs would read."""
    if inputs["durations_path"]:
        return Project(), Path(inputs["durations_path"])

    settled = settle(inputs_of(Request(stage=inputs["stage"])))
    return settled.project, settled.durations_file


@click.command()
@options.results
@click.option("--durations-path", metavar="FILE", help="Default: .test_durations.")
@click.option("--stage", metavar="NAME", help="Update this stage's file, from this stage's records.")
@click.option("--prune", is_flag=True, help="Drop the tests that a full collection does not find.")
@click.option("--trust", is_flag=True, help="Take a lone, drastic change at once.")
@options.dry_run
@options.formats("text", "json")
def update(
    results: tuple[str, ...], prune: bool, trust: bool, dry_run: bool, style: str, **inputs: Any
) -> None:
    """Fold results, or the shards' files of --store-durations, into the durations.

    \b
    Example:
      shardctl durations update results/ --durations-path durations/h100.json
    """

    project, path = _durations_file(inputs)
    ledger, stored = measurements(project, results, path, inputs["stage"])
    gone: set[str] = set()
    if prune:
        keys = without_secrets(project, load_durations(path) if path.exists() else {})
        gone = gone_keys(project, {*keys, *(key for file in stored for key in file)}) - ledger.history.keys()
    with project.editing(path):
        old, beside = load_durations(path) if path.exists() else {}, load_setups(path)
        new = updates.update(without_secrets(project, old), beside, ledger, stored, gone, trust)
        if new.durations != old and not dry_run:
            write_atomic(path, dump_durations(new.durations))
        if new.setups != beside and not dry_run:
            write_atomic(setups_path(path), dump_setups(new.setups))
    output.note(*ledger.unmatched())
    if gone:
        output.note(f"pruned {some(sorted(gone))}")
    if new.held:
        output.note(
            f"kept the old time of {some(new.held)}: a drastic change needs a second run, or --trust."
        )
    counts = {
        "added": new.added,
        "changed": new.changed,
        "pruned": new.pruned,
        "setups": len(new.setups.setups),
    }
    if style == "json":
        output.print_json({"file": shown(path), **counts, "held": new.held})
    else:
        changes = f"{new.added:,} added, {new.changed:,} changed, {new.pruned:,} pruned"
        output.print_lines([f"{shown(path)}: {changes}; {count(counts['setups'], 'shared set-up')} known"])
