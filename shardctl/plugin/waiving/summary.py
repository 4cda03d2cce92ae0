"""What a run says at its end about its waivers."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from shardctl.enums import StrEnum
from shardctl.errors import count
from shardctl.files import shown
from shardctl.plugin.internals import PytestOptions
from shardctl.plugin.selection.inventory import Inventory
from shardctl.suite.existence.collected import CollectedTests
from shardctl.suite.existence.source_tree import source_tree
from shardctl.waivers.matching import Waivers

_MAX_LINES = 20


class Effect(StrEnum):
    """What a waiver does to a test, in the summary's words."""

    SKIPPED = "skipped"
    EXPECTED_TO_FAIL = "expected to fail"
    ALLOWED_TO_FAIL = "allowed to fail"
    LIFTED = "run in spite of the waiver"


class Applied(NamedTuple):
    """A waiver as it was applied to one test."""

    bug: str
    effect: Effect


def tally_lines(applied: Collection[Applied]) -> list[str]:
    if not applied:
        return []
    lines = [
        f"{waiver.bug}: {count(tests, 'test')} {waiver.effect}"
        for waiver, tests in Counter(applied).most_common()
    ]
    return [f"{count(len(applied), 'test')} waived", *_shortened(lines, "bugs")]


def waived_file_lines(inventory: Inventory) -> list[str]:
    lines = [
        f"{waived.bug}: {name} skipped, and cannot be imported: {waived.error}"
        for name, waived in inventory.waived_files.items()
    ]
    return _shortened(lines, "files")


def dead_waiver_warnings(
    waivers: Waivers, tags: Collection[str], inventory: Inventory, test_names: Collection[str]
) -> list[str]:
    """Only warnings: the commit hook is the place to fail on waivers that match no test."""
    project = waivers.project
    collected = CollectedTests(source_tree(project), test_names, _fully_collected_files(inventory))
    lines = []
    for name, entries in waivers.by_name.items():
        if not collected.lacks(name):
            continue
        for entry in entries:
            if entry.applies_on(tags):
                lines.append(
                    f"warning: {shown(project.waives_file)}:{entry.line}: {entry.test} matches no test"
                )
    return _shortened(lines, "waivers that match no test")


def _fully_collected_files(inventory: Inventory) -> Collection[str]:
    """With `file::test` arguments or --lf, pytest may collect only a part of any file."""
    config = inventory.config
    if any("::" in arg for arg in config.args) or PytestOptions(config).runs_last_failed:
        return ()
    return inventory.imported_files()


def _shortened(lines: list[str], what: str) -> list[str]:
    if len(lines) <= _MAX_LINES:
        return lines
    return [*lines[:_MAX_LINES], f"... and {len(lines) - _MAX_LINES} more {what}"]
