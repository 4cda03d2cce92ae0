"""What a run says at its end about its waivers."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.enums import StrEnum
from shardctl.errors import count, first_lines
from shardctl.plugin.internals import PytestOptions
from shardctl.plugin.selection.inventory import Inventory
from shardctl.suite.existence.collected import CollectedTests
from shardctl.suite.ids import function_of
from shardctl.suite.mapped_entries import as_listed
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
    return [f"{count(len(applied), 'test')} waived", *first_lines(lines, _MAX_LINES, what="bugs")]


def waived_file_lines(inventory: Inventory) -> list[str]:
    lines = [
        f"{waived.bug}: {name} skipped, and cannot be imported: {waived.error}"
        for name, waived in inventory.waived_files.items()
    ]
    return first_lines(lines, _MAX_LINES, what="files")


def dead_waiver_warnings(
    waivers: Waivers, file: str, tags: Collection[str], inventory: Inventory, test_names: Collection[str]
) -> list[str]:
    """Only warnings: the commit hook is the place to fail on waivers that match no test."""
    project = waivers.project
    collected = CollectedTests(project, test_names, _fully_collected_files(inventory))
    lines = []
    for name, entries in waivers.by_name.items():
        if not _is_dead(project, collected, name):
            continue
        for entry in entries:
            if entry.applies_on(tags):
                lines.append(f"warning: {file}:{entry.line}: {entry.test} matches no test")
    return first_lines(lines, _MAX_LINES, what="waivers that match no test")


def _is_dead(project: Project, collected: CollectedTests, name: str) -> bool:
    if not project.settings.pytest.list_option:
        return collected.lacks(name)
    # Such a conftest may make a function's cases from the list, which is only this stage's.
    return as_listed(project, name) is None and collected.lacks(function_of(name))


def _fully_collected_files(inventory: Inventory) -> Collection[str]:
    """With `file::test` arguments or --lf, pytest may collect only a part of any file."""
    config = inventory.config
    if any("::" in arg for arg in config.args) or PytestOptions(config).runs_last_failed:
        return ()
    return inventory.imported_files()
