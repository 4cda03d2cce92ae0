"""shardctl durations update"""

from typing import Any

import click

from shardctl.cli import options, output
from shardctl.durations.update import Update
from shardctl.errors import count
from shardctl.files import shown
from shardctl.tasks.update_durations import update_durations


@click.command()
@options.results
@options.durations_path
@click.option("--stage", metavar="NAME", help="Update this stage's file, from this stage's records.")
@click.option("--prune", is_flag=True, help="Drop the tests that a full collection does not find.")
@click.option("--trust", is_flag=True, help="Take a lone, drastic change at once.")
@options.dry_run
@options.formats("text", "json")
def update(results: tuple[str, ...], style: str, **choices: Any) -> None:
    """Fold results, or the shards' files of --store-durations, into the durations.

    \b
    Example:
      shardctl durations update results/ --durations-path durations/h100.json
    """
    updated = update_durations(results, **choices)
    output.note(*updated.notes)
    if style == "json":
        output.print_json(_as_json(shown(updated.file), updated.update))
    else:
        output.print_lines([_as_text(shown(updated.file), updated.update)])


def _as_json(file: str, new: Update) -> dict[str, object]:
    return {
        "file": file,
        "added": new.added,
        "changed": new.changed,
        "pruned": new.pruned,
        "setups": len(new.setups.setups),
        "held": new.held,
    }


def _as_text(file: str, new: Update) -> str:
    changes = f"{new.added:,} added, {new.changed:,} changed, {new.pruned:,} pruned"
    return f"{file}: {changes}; {count(len(new.setups.setups), 'shared set-up')} known"
