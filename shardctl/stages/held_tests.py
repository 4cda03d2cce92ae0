"""The names of each stage's tests, found with as little work as the question allows.

Splitting a stage may start pytest, and a question about one test should not do that for every stage. A list
usually spells out its tests, so its entries serve as their names. Only a stage without such a list is split.

Large test-db files are mostly cases of parametrized tests, one to a line. Such a line stands for the one test
that it spells, so a text search can rule it out before it is parsed. With 20,000 lines, parsing them all
would make `which` about a sixth slower.
"""

import re
from collections.abc import Callable, Collection

from shardctl.config.project import Project
from shardctl.config.settings import Stage
from shardctl.stages.table import StageTable
from shardctl.suite.entries import wanted_entries
from shardctl.suite.existence.source_tree import source_tree
from shardctl.suite.grammar import Entry, Marker

#: Searching each line for this many fragments is no faster than parsing it.
_TOO_MANY_FRAGMENTS = 50
_MARKER_WORD = re.compile("|".join(Marker), re.IGNORECASE)


def names_by_stage(table: StageTable, fragments: Collection[str] = ()) -> dict[str, list[str]]:
    """With `fragments`, it may leave out names that hold none of them in any letter case."""
    keep = None
    if 0 < len(fragments) < _TOO_MANY_FRAGMENTS:
        keep = _line_filter(table.project, fragments)
    return {stage.name: _names(table, stage, keep) for stage in table.stages}


def markers_by_stage(table: StageTable) -> dict[str, list[Entry]]:
    """The lines of each stage's list that waive their own tests."""
    markers: dict[str, list[Entry]] = {stage.name: [] for stage in table.stages}
    for stage in table.stages:
        if test_list := table.test_list(stage, keep=lambda line: _MARKER_WORD.search(line) is not None):
            markers[stage.name] = [entry for entry in test_list.entries if entry.marker]
    return markers


def _names(table: StageTable, stage: Stage, keep: Callable[[str], bool] | None) -> list[str]:
    test_list = table.test_list(stage, keep)
    if test_list and not test_list.printed:
        names = list(wanted_entries(table.project, test_list, [*stage.platforms, stage.name]))
        tree = source_tree(table.project)
        if not any(tree.is_wide(name) for name in names):
            return names
    return [test.name for test in table.split(stage).suite.tests]


def _line_filter(project: Project, fragments: Collection[str]) -> Callable[[str], bool]:
    """Tells whether a line might stand for a test whose name holds one of the fragments."""
    # A line with one of these is collected under a name that it does not spell.
    respelled = ["\\", "./", "//", *(rule.prefix for rule in project.settings.entries)]
    wanted = re.compile("|".join(re.escape(text.lower()) for text in [*fragments, *respelled]))

    def may_matter(line: str) -> bool:
        first_word = line.partition(" ")[0]  # a comment or a reason may hold brackets too
        is_one_case = first_word.endswith("]")
        return not is_one_case or wanted.search(line.lower()) is not None

    return may_matter
