"""Puts the whole suite into the one order that every shard keeps to.

pytest makes a set-up again if the run leaves its file or class and comes back, or if it *switches* to
another instance of the fixture and back. So files, classes and instances should each run in one piece.
That cannot be had where a session fixture's instances, x and y, cross files with a module fixture:

    a.py[x]  b.py[x]  a.py[y]  b.py[y]      makes each file's fixture twice
    a.py[x]  a.py[y]  b.py[x]  b.py[y]      makes x and y twice

Each such order comes from sorting the tests by some *columns*, which hold a value for each test: its file,
its class, its instances. A *layout* is a list of columns, with the leading one first. Up to three layouts
are tried, and the one whose set-ups cost least wins.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from shardctl.sharding.setup_aware.costs import Costs
from shardctl.sharding.setup_aware.terms import TOP_NODES, Payments, SetupNumbers, is_class
from shardctl.suite.ids import path_of

Column = Sequence[int] | Sequence[str] | Sequence[SetupNumbers]
Layout = list[Column]


class Order(NamedTuple):
    tests: list[int]
    #: What the whole order pays for. No shard that keeps to the order pays for anything else.
    payments: Payments


class Level(Enum):
    """How far a set-up reaches."""

    #: The session, or a package.
    WIDE = auto()
    MODULE = auto()
    CLASS = auto()

    @classmethod
    def of(cls, node: str) -> "Level":
        if is_class(node):
            return cls.CLASS
        if node.endswith(".py"):
            return cls.MODULE
        return cls.WIDE


def cheapest_order(costs: Costs, groups: Sequence[list[int]]) -> Order:
    """Each of the inseparable `groups` stays in one piece, and in its own order."""
    switching = _switching_setups(costs)
    resources = _resource_column(costs)
    groups_by_leader = {_leader(group, costs, resources): group for group in groups}
    # The resource leads in every layout, so that a test without one never finds the GPU taken.
    candidates = [_sorted_by([resources, *layout], groups_by_leader) for layout in _layouts(costs, switching)]
    if not switching and not groups and not costs.resources():
        # Nothing is made twice, so each set-up is one payment.
        (tests,) = candidates
        return Order(tests, Payments([costs.needs[index] for index in tests], costs.prices))
    orders = [Order(tests, costs.payments(tests)) for tests in candidates]
    return min(orders, key=lambda order: sum(order.payments.prices))


def _switching_setups(costs: Costs) -> list[int]:
    """The set-ups whose fixture has other instances too, with the dearest first."""
    instances = Counter(costs.slots)
    switching = [number for number, slot in enumerate(costs.slots) if instances[slot] > 1]
    return sorted(switching, key=lambda number: (-costs.setup_seconds[number], costs.setups[number].fixture))


def _resource_column(costs: Costs) -> list[int]:
    """Each test's pooled resource, counted from 1. It is 0 for a test without one."""
    column = [0] * len(costs.tests)
    resources = costs.resources()
    if resources:
        for index, needs in enumerate(costs.needs):
            column[index] = 1 + max(resources.intersection(needs), default=-1)
    return column


def _class_column(costs: Costs) -> list[int]:
    """Each test's index. A class's tests all get that of its first, and so they sort together."""
    column = list(range(len(costs.tests)))
    first_tests: dict[str, int] = {}
    for index, parent in enumerate(costs.parents):
        if is_class(parent):
            column[index] = first_tests.setdefault(parent, index)
    return column


def _instance_columns(costs: Costs, switching: Sequence[int]) -> dict[Level, list[SetupNumbers]]:
    """For each level, the switching set-ups that each test needs.

    A test's dearest comes first, so sorting by the column switches that one least often.
    """
    needers: dict[int, list[int]] = {number: [] for number in switching}
    for index, needs in enumerate(costs.needs):
        for number in needs:
            if number in needers:
                needers[number].append(index)
    columns: dict[Level, list[SetupNumbers]] = {level: [()] * len(costs.tests) for level in Level}
    for number in switching:
        column = columns[Level.of(costs.setups[number].node)]
        for index in needers[number]:
            column[index] += (number,)
    return columns


def _files_by_instances(files: Sequence[str], wide_instances: Sequence[SetupNumbers]) -> list[int]:
    """Each test's file as a rank, such that files which use the same wide instances follow each other."""
    used: dict[str, set[SetupNumbers]] = defaultdict(set)
    for file, instances in zip(files, wide_instances, strict=True):
        used[file].add(instances)
    ranked = sorted(used, key=lambda file: (sorted(used[file] - {()}), file))
    rank_of = {file: rank for rank, file in enumerate(ranked)}
    return [rank_of[file] for file in files]


def _layouts(costs: Costs, switching: Sequence[int]) -> list[Layout]:
    """They differ in where wide instances switch: between files, within a file, or within a class."""
    paths = [path_of(parent) for parent in costs.parents]
    classes = _class_column(costs)
    if not switching:
        return [[paths, classes]]

    instances = _instance_columns(costs, switching)
    wide = instances[Level.WIDE]
    of_module = instances[Level.MODULE]
    of_class = instances[Level.CLASS]
    layouts: list[Layout] = [[wide, paths, of_module, classes, of_class]]

    # That layout repeats the set-ups that end before the session does, once for each wide instance.
    repeated = {Level.of(setup.node) for setup in costs.setups if setup.node not in TOP_NODES}
    if not repeated or not any(wide):
        return layouts
    files: Column = paths
    if Level.WIDE not in repeated:  # no package has a set-up, so a package's files may be parted
        files = _files_by_instances(paths, wide)
    layouts.append([files, of_module, wide, classes, of_class])
    if Level.CLASS in repeated:
        layouts.append([files, of_module, classes, of_class, wide])
    return layouts


def _leader(group: Sequence[int], costs: Costs, resources: Sequence[int]) -> int:
    """The test whose place in the order a group takes: by its resource, then by its set-ups' price."""

    def demands(index: int) -> tuple[int, int]:
        return resources[index], sum(costs.prices[number] for number in costs.needs[index])

    return max(group, key=demands)


def _sorted_by(layout: Layout, groups_by_leader: Mapping[int, list[int]]) -> list[int]:
    followers = set[int]().union(*groups_by_leader.values()).difference(groups_by_leader)
    leaders = [index for index in range(len(layout[0])) if index not in followers]
    for column in reversed(layout):  # the sorts are stable, so the last one leads
        if any(column):
            leaders.sort(key=column.__getitem__)
    tests = []
    for index in leaders:
        if index in groups_by_leader:
            tests += groups_by_leader[index]
        else:
            tests.append(index)
    return tests
