"""pytest-split's rule for notebook cells at the edges of a group.

A notebook's cells must run together. So a group that starts in the middle of a notebook gives that
notebook's cells up, and one that ends in the middle of a notebook takes the rest of it.
"""

from collections import Counter
from collections.abc import Sequence

from shardctl.errors import ShardctlError, some
from shardctl.suite.ids import path_of


def is_cell(test: str) -> bool:
    return ".ipynb" in test and path_of(test).endswith(".ipynb")


def has_cells(tests: Sequence[str]) -> bool:
    return ".ipynb" in "".join(tests) and any(map(is_cell, tests))


def _cells_beside(cell: int, tests: Sequence[str]) -> list[int]:
    # A substring test, as in pytest-split: a.ipynb also matches data.ipynb.
    notebook = path_of(tests[cell])
    return [index for index, test in enumerate(tests) if notebook in test]


def _given_up(group: list[int], tests: Sequence[str]) -> list[int]:
    """The group's cells of a notebook that began before the group."""
    cells = _cells_beside(group[0], tests)
    if cells[0] == group[0]:
        return []
    notebook = set(cells)
    return [index for index in group if index in notebook]


def _taken_over(group: list[int], tests: Sequence[str], outside: list[int]) -> list[int]:
    """The other cells of a notebook that goes on after the group."""
    if not group or not is_cell(tests[group[-1]]):
        return []
    cells = _cells_beside(group[-1], tests)
    if cells[-1] == group[-1]:
        return []
    notebook = set(cells)
    return [index for index in outside if index in notebook]


def _adjusted(group: list[int], tests: Sequence[str], assigned: Sequence[int]) -> list[int]:
    if not group or not is_cell(tests[group[0]]):  # then pytest-split does not look at its end either
        return group
    given_up = _given_up(group, tests)
    members, leaving = set(group), set(given_up)
    kept = [index for index in group if index not in leaving]
    outside = [index for index in assigned if index not in members] + given_up
    return kept + _taken_over(kept, tests, outside)


def keep_notebooks(groups: list[list[int]], tests: Sequence[str], assigned: Sequence[int]) -> list[list[int]]:
    """The groups after the rule. `assigned` is the order in which the algorithm placed the tests."""
    if not has_cells(tests):
        return groups
    groups = [_adjusted(group, tests, assigned) for group in groups]
    runs = Counter(index for group in groups for index in group)
    wrong = [f"{test} ({runs[index]} times)" for index, test in enumerate(tests) if runs[index] != 1]
    if wrong:
        raise ShardctlError(
            f"pytest-split's notebook rule would drop or double cells: {some(wrong)}. "
            "Use --splitting-algorithm setup_aware, or run the notebooks apart from the other tests."
        )
    return groups
