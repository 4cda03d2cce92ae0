"""Updates a durations file, and the set-ups file beside it, from new measurements."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.durations.file import load_durations_if_any
from shardctl.durations.measurements import Measurements, read_measurements, without_secrets
from shardctl.durations.saving import save_durations, save_setups
from shardctl.durations.setups import load_setups
from shardctl.durations.twins import Twins
from shardctl.durations.update import Update, update
from shardctl.errors import some
from shardctl.sharding.options import settle
from shardctl.sharding.request import Request
from shardctl.suite.ids import without_group
from shardctl.suite.whole import gone_keys
from shardctl.tasks.requests import inputs_of


class UpdatedDurations(NamedTuple):
    file: Path
    update: Update
    notes: list[str]


def update_durations(
    results: Sequence[str],
    *,
    durations_path: str | None = None,
    stage: str | None = None,
    prune: bool = False,
    trust: bool = False,
    dry_run: bool = False,
) -> UpdatedDurations:
    """`results` are records, JUnit XML or files of --store-durations, or folders of them."""
    project, file = _locate(durations_path, stage)
    measurements = read_measurements(project, results, file, stage)
    gone: set[str] = set()
    if prune:  # this collects the whole suite, which is too slow to do under the lock
        gone = _gone_tests(project, file, measurements)

    with project.editing(file):
        old = load_durations_if_any(file)
        old_setups = load_setups(file)
        masked = without_secrets(project, old)
        new = update(
            masked, old_setups, measurements, Twins.find(masked, measurements, project.base), gone, trust
        )
        if not dry_run:
            if new.durations != old:
                save_durations(file, new.durations)
            if new.setups != old_setups:
                save_setups(file, new.setups)

    notes = list(measurements.ledger.unmatched())
    if measurements.untimed:
        notes.append(
            f"rejected an impossible time for {some(sorted(measurements.untimed))}: "
            "a test may have frozen or set the clock."
        )
    if gone:
        notes.append(f"pruned {some(sorted(gone))}")
    if new.held:
        notes.append(
            f"kept the old time of {some(new.held)}: a drastic change needs a second run, or --trust."
        )
    return UpdatedDurations(file, new, notes)


def _locate(durations_path: str | None, stage: str | None) -> tuple[Project, Path]:
    """The project, and the file that a split with these options would read."""
    if durations_path:
        return Project(), Path(durations_path)
    options = settle(inputs_of(Request(stage=stage)))
    return options.project, options.durations_file


def _gone_tests(project: Project, file: Path, measurements: Measurements) -> set[str]:
    """A test that has a result is not gone, whatever a collection on this machine finds."""
    keys = set(without_secrets(project, load_durations_if_any(file)))
    keys.update(*measurements.stored)
    gone = gone_keys(project, keys.union(map(without_group, keys)))
    for test in measurements.ledger.by_test:
        gone -= {test, without_group(test)}
    return {key for key in gone & keys if without_group(key) in gone}  # xdist's `@group` is never collected
