"""durations update and durations check."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shardctl.cli import common
from shardctl.durations.file import DEFAULT_DURATIONS, dump_durations, load_durations, setups_path
from shardctl.durations.setups import dump_setups, load_setups
from shardctl.errors import count, some
from shardctl.files import shown, write_atomic
from shardctl.project import Project

if TYPE_CHECKING:
    from shardctl.sharding.split import Splitter

suite_inputs = common.stacked(
    common.durations_path,
    common.test_list,
    click.option("--stage", metavar="NAME", help="Take the durations file and the tests from this stage."),
)


@click.group()
def durations() -> None:
    """Keep the durations file fresh.

    \b
    Example:
      shardctl durations update results/
    """


def _durations_file(inputs: dict[str, Any]) -> tuple[Project, Path]:
    """The file that a split with these inputs would read."""
    if inputs["durations_path"]:
        return Project(), Path(inputs["durations_path"])
    from shardctl import api
    from shardctl.sharding.split import settled

    spec = settled(api.to_spec(api.Request(stage=inputs["stage"])))
    return spec.project, spec.cwd / (spec.durations or DEFAULT_DURATIONS)


def _splitter(inputs: dict[str, Any]) -> "Splitter":
    from shardctl import api
    from shardctl.sharding.split import Splitter

    return Splitter(api.to_spec(api.Request(**inputs)), need_splits=False)


@durations.command()
@common.results
@click.option("--durations-path", metavar="FILE", help="Default: .test_durations.")
@click.option("--stage", metavar="NAME", help="Update this stage's file, from this stage's records.")
@click.option("--prune", is_flag=True, help="Drop the tests that a full collection does not find.")
@click.option("--trust", is_flag=True, help="Take a lone, drastic change at once.")
@common.dry_run
@common.formats("text", "json")
def update(
    results: tuple[str, ...], prune: bool, trust: bool, dry_run: bool, style: str, **inputs: Any
) -> None:
    """Fold results, or the shards' files of --store-durations, into the durations.

    \b
    Example:
      shardctl durations update results/ --durations-path durations/h100.json
    """
    from shardctl.durations import update as updates
    from shardctl.durations.measurements import measurements, without_secrets

    project, path = _durations_file(inputs)
    ledger, stored = measurements(project, results, path, inputs["stage"])
    gone: set[str] = set()
    if prune:
        from shardctl.sharding.whole import gone_keys

        keys = without_secrets(project, load_durations(path) if path.exists() else {})
        gone = gone_keys(project, {*keys, *(key for file in stored for key in file)}) - ledger.history.keys()
    with project.editing(path):
        old, beside = load_durations(path) if path.exists() else {}, load_setups(path)
        new = updates.update(without_secrets(project, old), beside, ledger, stored, gone, trust)
        if new.durations != old and not dry_run:
            write_atomic(path, dump_durations(new.durations))
        if new.setups != beside and not dry_run:
            write_atomic(setups_path(path), dump_setups(new.setups))
    common.note(*ledger.unmatched())
    if gone:
        common.note(f"pruned {some(sorted(gone))}")
    if new.held:
        common.note(
            f"kept the old time of {some(new.held)}: a drastic change needs a second run, or --trust."
        )
    counts = {
        "added": new.added,
        "changed": new.changed,
        "pruned": new.pruned,
        "setups": len(new.setups.setups),
    }
    if style == "json":
        common.print_json({"file": shown(path), **counts, "held": new.held})
    else:
        changes = f"{new.added:,} added, {new.changed:,} changed, {new.pruned:,} pruned"
        common.print_lines([f"{shown(path)}: {changes}; {count(counts['setups'], 'shared set-up')} known"])


@durations.command()
@suite_inputs
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    default=0,
    metavar="PERCENT",
    help="Exit 1 if fewer tests match.",
)
@common.formats("text", "json")
@common.pytest_args
def check(fail_under: float, style: str, **inputs: Any) -> None:
    """Report how well the durations fit the tests.

    \b
    Example:
      shardctl durations check --fail-under 90
    """
    from shardctl.durations.health import check_health

    splitter = _splitter(inputs)
    health = check_health(
        [test.id for test in splitter.suite.tests], splitter.durations, splitter.spec.project.is_mapped
    )
    if style == "json":
        common.print_json({"file": shown(splitter.path), "share": health.share, **health._asdict()})
    else:
        lines = [
            f"{shown(splitter.path)}: {health.matched:,} of {count(health.tests, 'test')} match "
            f"({health.share:.1%})"
        ]
        lines += [f"{count(len(health.dead), 'dead key')}: {some(health.dead)}"] * bool(health.dead)
        lines += [f"likely prefix mismatch: {health.prefix}"] * bool(health.prefix)
        lines += [f"ids that look unstable: {some(health.unstable)}"] * bool(health.unstable)
        common.print_lines(lines)
    common.finish(health.share * 100 < fail_under)
