"""pytest-split's own code is the oracle."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest_split.algorithms import Algorithms
from pytest_split.ipynb_compatibility import ensure_ipynb_compatibility

from shardctl.errors import ShardctlError
from shardctl.sharding import algorithms
from shardctl.sharding.notebooks import keep_notebooks


class Item:
    def __init__(self, nodeid, form):
        self.nodeid, self.form = nodeid, form

    def __repr__(self):
        return self.form


@st.composite
def suites(draw, files=("a.py", "b.py")):
    rows = st.tuples(
        st.sampled_from(files),
        st.sampled_from(["a", "a[1]", "a[10]", "a_b", "z", "A", "\xe9"]),
        st.sampled_from(["Function", "TestCaseFunction", "DoctestItem"]),
        st.none() | st.sampled_from([0, 1, 1.0, 0.1, 0.2, 0.3]) | st.floats(0, 100),
    )
    drawn = sorted(draw(st.lists(rows, min_size=1, max_size=30)), key=lambda row: row[0])
    items = [
        Item(f"{file}::C{n}::{name}", f"<{kind} {name}>") for n, (file, name, kind, _) in enumerate(drawn)
    ]
    durations = {item.nodeid: row[3] for item, row in zip(items, drawn, strict=True) if row[3] is not None}
    return items, durations | {"gone.py::x": 1000}


def ours(name, splits, items, durations):
    seconds = algorithms.estimate([item.nodeid for item in items], durations)
    if name == "duration_based_chunks":
        return algorithms.chunks(splits, seconds), range(len(items))
    ranking = algorithms.LeastDuration(splits, seconds)
    return ranking.groups(lambda index: str(items[index])), ranking.order


@given(st.sampled_from(Algorithms.names()), st.integers(1, 7), suites())
def test_the_same_groups_or_the_same_crash(name, splits, suite):
    items, durations = suite
    try:
        expected = [
            list(map(items.index, g.selected)) for g in Algorithms[name].value(splits, items, durations)
        ]
    except IndexError:
        with pytest.raises(ShardctlError, match="pytest-split crashes"):
            ours(name, splits, items, durations)
    else:
        assert ours(name, splits, items, durations)[0] == expected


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
    if Counter(index for group in expected for index in group) == Counter(range(len(items))):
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
    wrong = [form if index in deciding else str(chance.random()) for index, form in enumerate(forms)]
    first = [
        algorithms.LeastDuration(splits, seconds).groups(given.__getitem__)[0] for given in (forms, wrong)
    ]
    assert first[0] == first[1]
