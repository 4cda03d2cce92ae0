"""The second step: fills the gaps that the inputs leave, as pytest-split would."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.project import Project
from shardctl.config.settings import DEFAULT_DURATIONS
from shardctl.config.shards import Algorithm
from shardctl.errors import ShardctlError
from shardctl.sharding.destination import Destination
from shardctl.sharding.inputs import Inputs, KeptFromCommand
from shardctl.suite.collection import Collector
from shardctl.suite.from_collected import is_here
from shardctl.suite.from_list import Guessing
from shardctl.suite.invocation import Invocation
from shardctl.suite.pytest_args import refuse_cache_options, take_options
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
    given_by: Mapping[str, str]

    def require_splits(self) -> int:
        if self.splits is None:
            raise ShardctlError("give the number of shards with --splits, or name a stage or a plan.")
        return self.splits


class Options(NamedTuple):
    pytest: Invocation
    destination: Destination
    split_options: SplitOptions
    #: The tests are those of this plan file, or else of this list, or else all that pytest collects.
    plan: str | None = None
    test_list: TestList | None = None
    guessing: Guessing = Guessing.IF_FILES_ARE_ABSENT
    existing: KeptFromCommand | None = None

    @property
    def project(self) -> Project:
        return self.pytest.project

    @property
    def durations_file(self) -> Path:
        """Where pytest-split looks, whether or not the file is there."""
        return self.pytest.cwd / (self.split_options.durations or DEFAULT_DURATIONS)

    @property
    def collector(self) -> Collector:
        return Collector(self.pytest, self.destination.stage, self.split_options.splits or 1, self.test_list)


def _addopts_elsewhere(inputs: Inputs) -> list[str] | None:
    """A list that was collected on another machine remembers the configuration there."""
    test_list = inputs.test_list
    if test_list and test_list.collected and not is_here(inputs.pytest.project, test_list.collected):
        return test_list.collected.addopts
    return None


def _refuse_choosing_options(args: Sequence[str]) -> None:
    """The plugin would choose tests by these in the shard, and the prediction would know nothing of it."""
    given, _ = take_options(args, ["--shardctl-test-list", "--shardctl-plan"])
    for option in given:
        own_option = option.replace("--shardctl-", "--")
        raise ShardctlError(
            f"take {option} out of pytest's arguments, and give shardctl {own_option} instead."
        )


def settle(inputs: Inputs, addopts: Sequence[str] | None = None) -> Options:
    """`addopts` are those that pytest has reported. Without them, its configuration is read here."""
    agreement, pytest = inputs.agreement.copy(), inputs.pytest
    if addopts is None:
        addopts = _addopts_elsewhere(inputs)
    implied_args = pytest.implied_args(addopts)
    _refuse_choosing_options([*implied_args, *pytest.args])
    refuse_cache_options([*implied_args, *pytest.args])
    agreement.suggest_args("pytest's configuration", implied_args)
    agreement.algorithm.suggest("default", Algorithm.LEAST_DURATION)
    agreement.check_group()
    assert agreement.algorithm.value
    durations = agreement.durations.value
    if not durations and (pytest.cwd / DEFAULT_DURATIONS).exists():
        durations = DEFAULT_DURATIONS
    split_options = SplitOptions(
        splits=agreement.splits.value,
        group=agreement.group.value,
        algorithm=agreement.algorithm.value,
        durations=durations,
        given_by=agreement.given_by,
    )
    return Options(
        pytest=pytest,
        destination=inputs.destination,
        split_options=split_options,
        test_list=inputs.test_list,
        guessing=inputs.guessing,
        existing=inputs.existing,
    )
