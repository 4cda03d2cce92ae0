"""pytest-split's rule for notebook cells at the edges of a group."""

from collections import Counter
from collections.abc import Sequence

from shardctl.errors import ShardctlError, some
from shardctl.ids import path_of


def is_cell(test: str) -> bool:
    return ".ipynb" in test and path_of(test).endswith(".ipynb")


def _adjusted(group: list[int], tests: Sequence[str], assigned: Sequence[int]) -> list[int]:
    def siblings(edge: int) -> list[int]:
        # A substring test, as in pytest-split: a.ipynb also matches data.ipynb.
        notebook = path_of(tests[edge])
        return [index for index, test in enumerate(tests) if notebook in test]

    if not group or not is_cell(tests[group[0]]):
        return group
    original = set(group)
    outside = [index for index in assigned if index not in original]
    cells = siblings(group[0])
    if cells[0] != group[0]:
        dropped = original.intersection(cells)
        outside += [index for index in group if index in dropped]
        group = [index for index in group if index not in dropped]
    if group and is_cell(tests[group[-1]]):
        cells = siblings(group[-1])
        if cells[-1] != group[-1]:
            wanted = set(cells)
            group = group + [index for index in outside if index in wanted]
    return group


def keep_notebooks(groups: list[list[int]], tests: Sequence[str], assigned: Sequence[int]) -> list[list[int]]:
    """The groups after the rule. `assigned` is the order in which the algorithm placed the tests."""
    groups = [_adjusted(group, tests, assigned) for group in groups]
    runs = Counter(index for group in groups for index in group)
    wrong = [f"{test} ({runs[index]} times)" for index, test in enumerate(tests) if runs[index] != 1]
    if wrong:
        raise ShardctlError(
            f"pytest-split's notebook rule would drop or double cells: {some(wrong)}. "
            "Use --splitting-algorithm setup_aware, or run the notebooks apart from the other tests."
        )
    return groups
