"""The second step: fills the gaps that the inputs leave, as pytest-split would. Nothing changes after it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.config.shards import Algorithm
from shardctl.durations.file import DEFAULT_DURATIONS
from shardctl.errors import ShardctlError
from shardctl.sharding.destination import Destination
from shardctl.sharding.inputs import ExistingCommand, Inputs
from shardctl.suite.collection import Collector
from shardctl.suite.from_collected import is_here
from shardctl.suite.from_list import Guessing
from shardctl.suite.invocation import Invocation
from shardctl.suite.testlist import TestList


class SplitOptions(NamedTuple):
    """The values of pytest-split's options."""

    #: None while `plan --target-time` is still to find the number.
    splits: int | None
    #: None for all shards.
    group: int | None
    algorithm: Algorithm
    #: From where pytest runs. None if there is no such file.
    durations: str | None
    #: Where each of them came from.
    sources: Mapping[str, str]

    def require_splits(self) -> int:
        if self.splits is None:
            raise ShardctlError("give the number of shards with --splits, or name a stage or a plan.")
        return self.splits


class Options(NamedTuple):
    pytest: Invocation
    destination: Destination
    split: SplitOptions
    #: The tests are those of this plan file, or else of this list, or else all that pytest collects.
    plan: str | None = None
    test_list: TestList | None = None
    guessing: Guessing = Guessing.IF_FILES_ARE_ABSENT
    existing: ExistingCommand | None = None

    @property
    def project(self) -> Project:
        return self.pytest.project

    @property
    def durations_file(self) -> Path:
        """Where pytest-split looks, whether or not the file is there."""
        return self.pytest.cwd / (self.split.durations or DEFAULT_DURATIONS)

    @property
    def collector(self) -> Collector:
        return Collector(self.pytest, self.destination.stage, self.split.splits or 1, self.test_list)


def _addopts_elsewhere(inputs: Inputs) -> list[str] | None:
    """A list that was collected on another machine remembers the configuration there."""
    test_list = inputs.test_list
    if test_list and test_list.collected and not is_here(inputs.pytest.project, test_list.collected):
        return test_list.collected.addopts
    return None


def settle(inputs: Inputs) -> Options:
    """For inputs without a plan. With one, see `plan.load_plan`."""
    agreement, pytest = inputs.agreement, inputs.pytest
    agreement.suggest_args("pytest's configuration", pytest.implied_args(_addopts_elsewhere(inputs)))
    agreement.algorithm.suggest("default", Algorithm.LEAST_DURATION)
    agreement.check_group()
    assert agreement.algorithm.value
    durations = agreement.durations.value
    if not durations and (pytest.cwd / DEFAULT_DURATIONS).exists():
        durations = DEFAULT_DURATIONS
    split = SplitOptions(
        splits=agreement.splits.value,
        group=agreement.group.value,
        algorithm=agreement.algorithm.value,
        durations=durations,
        sources=agreement.sources,
    )
    return Options(
        pytest=pytest,
        destination=inputs.destination,
        split=split,
        test_list=inputs.test_list,
        guessing=inputs.guessing,
        existing=inputs.existing,
    )
