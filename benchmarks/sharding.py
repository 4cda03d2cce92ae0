"""Splitting and `select`, beside pytest-split and pytest. Needs networkx, numpy and scipy installed."""

import gc
import os
import random
import resource
import shutil

import networkx
from common import best, run, scratch, show
from pytest_split.algorithms import Algorithms

from shardctl.sharding.algorithms import LeastDuration, estimate


class Item:
    __slots__ = ("form", "nodeid")

    def __init__(self, nodeid, form):
        self.nodeid, self.form = nodeid, form

    def __repr__(self):
        return self.form


def made_up(size):
    """A tenth has no duration, and the rest are rounded, so that there are many ties."""
    chance = random.Random(size)
    names = [f"test_{chance.randrange(500)}[{n % 97}]" for n in range(size)]
    ids = [f"tests/test_{n // 50}.py::{name}" for n, name in enumerate(names)]
    durations = {test: round(chance.lognormvariate(-2, 2), 4) for test in ids if chance.random() < 0.9}
    return ids, [f"<Function {name}>" for name in names], durations


def algorithms():
    def ours(ids, forms, durations):
        return lambda: LeastDuration(64, estimate(ids, durations)).groups(forms.__getitem__)

    ids, forms, durations = small = made_up(100_000)
    items = list(map(Item, ids, forms))
    gc.freeze()  # neither side should pay for scanning the inputs
    theirs, own = best(lambda: Algorithms.least_duration.value(64, items, durations), ours(*small))
    show("pytest-split / shardctl, 100,000 tests into 64", theirs, own, at_least=4)
    large = made_up(1_000_000)
    gc.freeze()
    (million,) = best(ours(*large), rounds=3)
    show("shardctl 1,000,000 / pytest-split 100,000", million, theirs, at_most=12)
    print(
        f"peak memory, inputs included: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10:.0f} MB"
    )


def processes():
    shard = ("--splits", 8, "--group", 3, "--splitting-algorithm", "least_duration")
    with scratch():
        shutil.copytree(os.path.dirname(networkx.__file__), "networkx")
        run("shardctl", "collect", "-o", "all.txt")
        select = ["shardctl", "select", *shard]
        pytest, live = best(["pytest", "--collect-only", "-q", *shard], select)
        (listed,) = best([*select, "--test-list", "all.txt"], rounds=20)  # a short time needs more rounds
        show("networkx: pytest --collect-only / select from a collected list", pytest, listed, at_least=25)
        show("networkx: select with live collection / pytest --collect-only", live, pytest, at_most=1.15)


processes()
algorithms()
