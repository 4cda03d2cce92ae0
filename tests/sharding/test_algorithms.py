"""pytest-split's own code is the oracle."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest_split.algorithms import Algorithms
from pytest_split.ipynb_compatibility import ensure_ipynb_compatibility

from shardctl.errors import ShardctlError
from shardctl.sharding import algorithms
from shardctl.sharding.notebooks import keep_notebooks


class Item:
    """As much of a pytest item as pytest-split looks at."""

    def __init__(self, nodeid, form):
        self.nodeid = nodeid
        self.form = form

    def __repr__(self):
        return self.form


NAMES = st.sampled_from(["a", "a[1]", "a[10]", "a_b", "z", "A", "\xe9"])
ITEM_CLASSES = st.sampled_from(["Function", "TestCaseFunction", "DoctestItem"])
UNKNOWN_TIED_OR_ANY_SECONDS = st.none() | st.sampled_from([0, 1, 1.0, 0.1, 0.2, 0.3]) | st.floats(0, 100)


@st.composite
def suites(draw, files=("a.py", "b.py")):
    """Items in collection order, and their durations, which also hold a test that is gone."""
    items = []
    durations = {"gone.py::x": 1000}
    for number, file in enumerate(sorted(draw(st.lists(st.sampled_from(files), min_size=1, max_size=30)))):
        name = draw(NAMES)
        item = Item(f"{file}::C{number}::{name}", f"<{draw(ITEM_CLASSES)} {name}>")
        items.append(item)
        seconds = draw(UNKNOWN_TIED_OR_ANY_SECONDS)
        if seconds is not None:
            durations[item.nodeid] = seconds
    return items, durations


def ours(name, splits, items, durations):
    """The groups, and the order in which the tests were assigned to them."""
    seconds = algorithms.estimate([item.nodeid for item in items], durations)
    if name == "duration_based_chunks":
        return algorithms.chunks(splits, seconds), range(len(items))
    ranking = algorithms.LeastDuration(splits, seconds)
    return ranking.groups(lambda index: str(items[index])), ranking.order


@given(st.sampled_from(Algorithms.names()), st.integers(1, 7), suites())
def test_the_same_groups_or_the_same_crash(name, splits, suite):
    items, durations = suite
    try:
        theirs = Algorithms[name].value(splits, items, durations)
    except IndexError:
        with pytest.raises(ShardctlError, match="pytest-split crashes"):
            ours(name, splits, items, durations)
    else:
        groups, _ = ours(name, splits, items, durations)
        assert groups == [list(map(items.index, group.selected)) for group in theirs]


@given(st.sampled_from(Algorithms.names()), st.integers(1, 4), suites(("a.ipynb", "data.ipynb", "b.py")))
def test_the_notebook_rule_is_followed_or_refused(name, splits, suite):
    items, durations = suite
    durations = {test: seconds + 1 for test, seconds in durations.items()}
    expected = []
    for group in Algorithms[name].value(splits, items, durations):
        ensure_ipynb_compatibility(group, items)
        expected.append(list(map(items.index, group.selected)))
    groups, assigned = ours(name, splits, items, durations)
    ids = [item.nodeid for item in items]
    each_runs_once = sorted(index for group in expected for index in group) == list(range(len(items)))
    if each_runs_once:
        assert keep_notebooks(groups, ids, assigned) == expected
    else:
        with pytest.raises(ShardctlError, match="drop or double"):
            keep_notebooks(groups, ids, assigned)


@given(st.integers(1, 5), suites(), st.randoms(use_true_random=False))
def test_only_deciding_ties_can_change_a_group(splits, suite, chance):
    items, durations = suite
    seconds = algorithms.estimate([item.nodeid for item in items], durations)
    deciding = {index for tie in algorithms.LeastDuration(splits, seconds).deciding_ties(0) for index in tie}
    forms = list(map(str, items))
    others_scrambled = [
        form if index in deciding else str(chance.random()) for index, form in enumerate(forms)
    ]

    def first_group(forms):
        return algorithms.LeastDuration(splits, seconds).groups(lambda index: forms[index])[0]

    assert first_group(others_scrambled) == first_group(forms)
