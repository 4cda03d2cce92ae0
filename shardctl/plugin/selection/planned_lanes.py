"""Tells xdist's controller which worker is to run which tests of a planned shard."""

from collections.abc import Generator, Sequence
from typing import Any

import pytest

from shardctl.plugin.selection.lane_scheduling import LaneScheduling, is_xdists_default
from shardctl.sharding.setup_aware.inseparable import inseparable
from shardctl.sharding.setup_aware.lanes import pinned_lanes
from shardctl.sharding.setup_aware.sharing import single_units
from shardctl.sharding.setup_aware.terms import Payments
from shardctl.sharding.split import Split


class PlannedLanes:
    """They are worked out here and not in the plan, since only now is the number of workers sure."""

    def __init__(self, split: Split, group: int) -> None:
        self._split = split
        self._members = split.members[group - 1]
        self._payments = split.payments[group - 1]

    @pytest.hookimpl(wrapper=True, optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Generator[None, object, object]:
        """Another `--dist` mode, or a scheduler of the project's, is the user's own choice."""
        scheduler = yield
        if is_xdists_default(scheduler):
            return LaneScheduling(config, log, self._lanes)
        return scheduler

    def _lanes(self, collection: Sequence[str], workers: int) -> list[list[int]]:
        split = self._split
        position_of = self._planned_positions()
        ids = list(map(split.options.project.secrets.hide_in_id, collection))
        if not all(test_id in position_of for test_id in ids):  # a hook has renamed tests in a new way
            return []
        positions = [position_of[test_id] for test_id in ids]
        members = [self._members[position] for position in positions]
        tests = [split.suite.tests[index] for index in members]
        payments = Payments([self._payments.needs[position] for position in positions], self._payments.prices)
        return pinned_lanes(
            workers,
            single_units([split.seconds[index] for index in members], payments),
            [test.id for test in tests],
            inseparable(tests, split.options.project.settings.together),
            keeps_order=split.suite.has_imposed_order,
        )

    def _planned_positions(self) -> dict[str, int]:
        """By a test's id, both before and after a hook renames it."""
        positions = {}
        for position, index in enumerate(self._members):
            test = self._split.suite.tests[index]
            positions[test.id] = position
            positions[test.renamed or test.id] = position
        return positions
